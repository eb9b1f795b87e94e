"""The counts as a language model, in numpy: rows, smoothing, scoring, sampling and ARPA."""
