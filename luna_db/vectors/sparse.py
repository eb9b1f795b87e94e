"""Multiply a sparse matrix by a dense one: each row of the answer is a weighted sum of some rows of that."""

from dataclasses import dataclass

import numpy as np

from luna_db.arrays import Ints, Runs, alike_in_length, pieces

# So many dense rows are gathered at once. Fewer would leave the cores waiting for each other's Python.
_GATHERED = 8192


@dataclass(frozen=True)
class Sparse(Runs):
    """Run `i` has the columns that row `i` fills, and `values` says with what. A column may repeat."""

    values: Ints

    def __matmul__(self, dense: Ints) -> Ints:
        sums = np.zeros((len(self), dense.shape[1]), dense.dtype)
        # A whole piece fills a batch, so no batch has a row twice.
        rows, starts, lengths = pieces(self.offsets[:-1], self.lengths, _GATHERED)
        for which, length in alike_in_length(lengths, _GATHERED):
            if len(which) == 1:
                here = np.s_[(start := int(starts[which[0]])) : start + length]
                sums[rows[which[0]]] += self.values[here] @ dense.take(self.ids[here], 0)
            else:
                places = starts[which, None] + np.arange(length)
                sums[rows[which]] += (self.values.take(places)[:, None] @ dense.take(self.ids.take(places), 0))[:, 0]
        return sums


def unit_length(vectors: Ints) -> Ints:
    """Each row scaled to a length of 1. Zeros stay."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def ranked(cosines: Ints, eligible: Ints, top: int) -> tuple[Ints, Ints]:
    """The places of the `top` highest, or all for 0, and their values. Those are rounded, so ties keep their order."""
    places = np.flatnonzero(eligible)
    values = cosines[places].astype(np.float64).clip(-1, 1).round(6)
    order = np.argsort(-values, kind="stable")[: top or None]
    return places[order], values[order]
