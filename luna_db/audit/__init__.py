"""Audit a training set: what it shares with other text, what it repeats, and what is left without those."""
