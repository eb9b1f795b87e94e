"""The counts as a language model, in numpy: rows, sampling and decoding."""
