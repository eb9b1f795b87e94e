"""Neural language models: the only code that imports torch."""
