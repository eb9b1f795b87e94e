"""Vectors for words, occurrences and documents, and the classifier that averages them."""
