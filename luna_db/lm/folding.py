"""Spread a model's probabilities over a vocabulary that has more tokens than the model tells apart."""

import numpy as np

from luna_db.arrays import Floats, Ints
from luna_db.settings import UNKNOWN


class Folding:
    """`classes` has the model's outcome for each id, with "unknown" last. Ids of one class share its mass equally."""

    def __init__(self, classes: Ints) -> None:
        self.classes = classes = classes.astype(np.intp)
        self.shares = 1 / np.bincount(classes)[classes]

    def spread(self, probabilities: Ints) -> Floats:
        return np.asarray(probabilities.take(self.classes) * self.shares)


def every_id(types: int) -> Ints:
    """The ids of a whole row: the end, the types, and "unknown"."""
    ids = np.arange(types + 2)
    ids[-1] = UNKNOWN
    return ids
