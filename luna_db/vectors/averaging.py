"""The Deep Averaging Network (Iyyer and others, 2015): the mean of a text's embeddings, a few layers and a softmax.

It is small enough for numpy, so labelling a text needs no torch. Arrays in, arrays out: nothing here sees the database.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from luna_db.arrays import Ints, Runs, paired, running_totals
from luna_db.recipe import Recipe
from luna_db.vectors.sparse import Sparse


@dataclass
class Averaging:
    """`features` has a row for the boundary, for each token by its id, and for each of the sorted `bigrams`."""

    bigrams: Ints
    features: Ints
    # Each layer's matrix, with the bias as its last row.
    layers: list[Ints]

    @classmethod
    def untrained(cls, recipe: Recipe, tokens: int, bigrams: Ints, labels: int, random: np.random.Generator) -> Self:
        """Embeddings start at 0, so one that is never learnt is as good as none."""
        width = recipe.width
        matrices = (random.normal(0, width**-0.5, (width, size)) for size in [*[width] * recipe.layers, labels])
        layers = [np.pad(matrix, ((0, 1), (0, 0))).astype(np.float32) for matrix in matrices]
        return cls(bigrams, np.zeros((1 + tokens + len(bigrams), width), np.float32), layers)

    def bags(self, texts: Runs, shown: Ints | None = None) -> Sparse:
        """Texts, with a boundary at each end, as shares of their features. `shown` hides some, two for each id."""
        ids = texts.ids
        pairs = paired(ids, np.roll(ids, -1).astype(np.int64))
        places = self.bigrams.searchsorted(pairs)
        rows = np.stack([ids, len(self.features) - len(self.bigrams) + places], 1)
        known = np.stack([ids >= 0, (self.bigrams.take(places, mode="clip") == pairs) & (pairs >= 0)], 1)
        known[texts.offsets[1:] - 1] = False
        if shown is not None:
            known &= shown
        offsets = running_totals(known.sum(1))[texts.offsets]
        return Sparse(rows[known], offsets, (0.5 / (texts.lengths - 1)).astype(np.float32).repeat(np.diff(offsets)))

    def forward(self, means: Ints) -> list[Ints]:
        """What goes into each layer, and then the probabilities."""
        values = [means]
        for layer in self.layers[:-1]:
            values.append(np.tanh(values[-1] @ layer[:-1] + layer[-1]))
        logits = values[-1] @ self.layers[-1][:-1] + self.layers[-1][-1]
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return [*values, odds / odds.sum(1, keepdims=True)]

    def gradients(self, means: Ints, labels: Ints) -> tuple[Ints, list[Ints]]:
        """Of the summed cross-entropy: by the means, and by each layer."""
        *inputs, slope = self.forward(means)
        slope[np.arange(len(labels)), labels] -= 1
        found = []
        for layer, values in zip(self.layers[::-1], inputs[::-1], strict=True):
            found.append(np.vstack([values.T @ slope, slope.sum(0)]))
            slope = slope @ layer[:-1].T * (1 if values is means else 1 - values**2)
        return slope, found[::-1]

    def probabilities(self, texts: Runs) -> Ints:
        return self.forward(self.bags(texts) @ self.features)[-1]

    def weights(self) -> dict[str, Ints]:
        """A copy, as matrices. An id is below 2²⁴, so a float holds it exactly."""
        bigrams = np.stack([self.bigrams >> 32, self.bigrams & 2**32 - 1], 1).astype(np.float32)
        layers = {f"layer.{number}": layer.copy() for number, layer in enumerate(self.layers)}
        return {"bigrams": bigrams, "features": self.features.copy(), **layers}

    @classmethod
    def of(cls, weights: dict[str, Ints]) -> Self:
        layers = [weights[f"layer.{number}"] for number in range(len(weights) - 2)]
        return cls(paired(*weights["bigrams"].T.astype(np.int64)), weights["features"], layers)
