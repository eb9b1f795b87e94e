"""Rows of one order's table, held in arrays.

The cells of a level are numbered. A cell of level n is the context of one row of level n + 1, so an
n-gram is found by its context's cell and its last id, packed into one sorted key.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[Any]
MISSING = -1


@dataclass
class Level:
    order: int
    # Row r is the cells from starts[r] up to starts[r + 1], in id order.
    starts: Ints
    ids: Ints
    counts: Ints
    # More than any id, with one to spare so that UNKNOWN, -1, matches no cell of the row before.
    width: int

    @cached_property
    def keys(self) -> Ints:
        keys = np.arange(0, (len(self.starts) - 1) * self.width, self.width).repeat(np.diff(self.starts))
        keys += self.ids
        return keys

    @cached_property
    def cumulative(self) -> Ints:
        """The sum of the counts before each cell, and then of them all."""
        cumulative = np.zeros(len(self.counts) + 1, np.int64)
        np.cumsum(self.counts, out=cumulative[1:])
        return cumulative

    def row(self, context: int) -> "Level":
        """One row, as a level of its own."""
        cells = slice(*self.starts[context : context + 2].tolist()) if context != MISSING else slice(0, 0)
        return one_row(self.order, self.ids[cells], self.counts[cells], self.width)

    def cell(self, context: int, token: int) -> int:
        low, high = self.starts[context : context + 2].tolist() if context != MISSING else (0, 0)
        cell = low + int(self.ids[low:high].searchsorted(self.ids.dtype.type(token)))
        return cell if cell < high and self.ids[cell] == token else MISSING

    def cells(self, contexts: Ints, tokens: Ints) -> Ints:
        """`cell`, for many at once."""
        found = np.full(len(tokens), MISSING)
        places = np.flatnonzero(contexts != MISSING)
        if len(self.keys):
            wanted = contexts[places] * self.width + tokens[places]
            cells = search(self.keys, wanted).clip(max=len(self.keys) - 1)
            found[places] = np.where(self.keys[cells] == wanted, cells, MISSING)
        return found


def one_row(order: int, ids: Ints, counts: Ints, width: int) -> Level:
    return Level(order, np.array([0, len(ids)]), ids, counts, width)


def search(haystack: Ints, needles: Ints) -> Ints:
    """`searchsorted`, several times faster on a large table because sorted needles stay in the cache."""
    order = needles.argsort()
    places = np.empty(len(needles), np.int64)
    places[order] = haystack.searchsorted(needles[order])
    return places
