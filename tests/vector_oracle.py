"""Vectors the plain way, from lists of tokens and dense matrices."""

import math
from collections import Counter

import numpy as np


def stored(corpus, model):
    rows = corpus.sql("SELECT token, vector FROM word_vectors WHERE model = ?", [model]).fetchall()
    return {token: np.array(vector) for token, vector in rows}


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def cosines(vectors, words):
    matrix = unit(np.array([vectors[word] for word in words]))
    return matrix @ matrix.T


def pair_counts(documents, words, window):
    place = {word: number for number, word in enumerate(words)}
    counts = np.zeros((len(words), len(words)))
    for tokens in documents:
        kept = [place[token] for token in tokens if token in place]
        for at, word in enumerate(kept):
            for distance, other in enumerate(kept[at + 1 : at + 1 + window], 1):
                counts[word, other] += 1 / distance
                counts[other, word] += 1 / distance
    return counts


def factored(counts, words, width):
    contexts = counts.sum(0) ** 0.75
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log2(counts / counts.sum(1, keepdims=True) / (contexts / contexts.sum()))
    left, values, _ = np.linalg.svd(np.where(pmi > 0, pmi, 0))
    return dict(zip(words, (left * values**0.25)[:, :width], strict=True))


def neighbours(vectors, plus, minus=()):
    wanted = unit(sum(unit(vectors[word]) for word in plus) - sum(unit(vectors[word]) for word in minus))
    return {word: unit(vector) @ wanted for word, vector in vectors.items() if word not in (*plus, *minus)}


def search(vectors, documents, query, *, idf):
    """Each document's cosine, by its number from 1."""
    holding = Counter(token for tokens in documents for token in set(tokens))

    def mean(tokens):
        known = [token for token in tokens if token in vectors]
        weights = [math.log(len(documents) / holding[token]) if idf else 1 for token in known]
        return sum(weight * unit(vectors[token]) for weight, token in zip(weights, known, strict=True))

    means = {number: mean(tokens) for number, tokens in enumerate(documents, 1)}
    return {number: unit(one) @ unit(mean(query)) for number, one in means.items() if np.any(one)}
