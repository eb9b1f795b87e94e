"""The counts as language models: their tables in numpy, the smoothers, and ARPA."""
