"""Rows of one order's table, held in arrays.

The cells of a level are numbered. A cell of level n is the context of one row of level n + 1, so an
n-gram is found by its context's cell and its last id, packed into one sorted key.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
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
    # Fetches the continuation counts of the cells whose count is above 1. Only Kneser-Ney asks.
    repeats: Callable[[], Ints]
    _memo: dict[Hashable, Any] = field(default_factory=dict)
    _lock: Any = field(default_factory=RLock)

    def remembered(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Work something out once, however many threads ask."""
        with self._lock:
            if key not in self._memo:
                self._memo[key] = work_out()
        value: T = self._memo[key]
        return value

    @property
    def sizes(self) -> Ints:
        return self.remembered("sizes", lambda: np.diff(self.starts).astype(np.int32))

    @property
    def totals(self) -> Ints:
        """Each row's sum, which is the count of its context."""
        return self.remembered("totals", lambda: self.row_sums(self.counts))

    @property
    def continuations(self) -> Ints:
        def fill() -> Ints:
            continuations = self.counts.copy()
            continuations[self.counts > 1] = self.repeats()
            return continuations

        return self.remembered("continuations", fill)

    @property
    def keys(self) -> Ints:
        def pack() -> Ints:
            keys = np.arange(0, len(self.sizes) * self.width, self.width).repeat(self.sizes)
            keys += self.ids
            return keys

        return self.remembered("keys", pack)

    @property
    def cumulative(self) -> Ints:
        """The sum of the counts before each cell, and then of them all."""
        return self.remembered("cumulative", lambda: running_totals(self.counts))

    def row_sums(self, values: Ints) -> Ints:
        if len(self.sizes) == 1:
            return np.array([values.sum()])
        sums = np.zeros(len(self.sizes), values.dtype)
        filled = self.sizes > 0
        sums[filled] = np.add.reduceat(values, self.starts[:-1][filled])
        return sums

    def _span(self, context: int) -> slice:
        return slice(*self.starts[context : context + 2].tolist()) if context != MISSING else slice(0, 0)

    def row(self, context: int) -> "Level":
        """One row, as a level of its own."""
        cells = self._span(context)
        ids, counts = self.ids[cells], self.counts[cells]
        starts = np.array([0, len(ids)])
        return Level(self.order, starts, ids, counts, self.width, lambda: self.continuations[cells][counts > 1])

    def cell(self, context: int, token: int) -> int:
        span = self._span(context)
        cell = span.start + int(self.ids[span].searchsorted(self.ids.dtype.type(token)))
        return int(cell) if cell < span.stop and self.ids[cell] == token else MISSING

    def cells(self, contexts: Ints, tokens: Ints) -> Ints:
        """`cell`, for many at once."""
        found = np.full(len(tokens), MISSING)
        places = np.flatnonzero(contexts != MISSING)
        if len(keys := self.keys):
            wanted = contexts[places].astype(np.int64, copy=False) * self.width + tokens[places]
            cells = search(keys, wanted).clip(max=len(keys) - 1)
            found[places] = np.where(keys[cells] == wanted, cells, MISSING)
        return found


def running_totals(values: Ints) -> Ints:
    """0, then each cumulative sum."""
    totals = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=totals[1:])
    return totals


def search(haystack: Ints, needles: Ints) -> Ints:
    """`searchsorted`, several times faster on a large table because sorted needles stay in the cache."""
    order = needles.argsort()
    places = np.empty(len(needles), np.int64)
    places[order] = haystack.searchsorted(needles[order])
    return places
