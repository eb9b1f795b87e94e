"""Rows of one order's table, held in arrays.

The cells of a level are numbered. A cell of level n is the context of one row of level n + 1, so an
n-gram is found by following its ids from level to level, with a binary search in one row of each.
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
# How many searches go in step: few enough for their arrays to stay in the cache.
LANES = 32_768


@dataclass
class Level:
    order: int
    # Row r is the cells from starts[r] up to starts[r + 1], in id order.
    starts: Ints
    ids: Ints
    counts: Ints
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
        return self.remembered("sizes", lambda: np.diff(self.starts))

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
        return Level(self.order, starts, ids, counts, lambda: self.continuations[cells][counts > 1])

    def cell(self, context: int, token: int) -> int:
        span = self._span(context)
        cell = span.start + int(self.ids[span].searchsorted(self.ids.dtype.type(token)))
        return int(cell) if cell < span.stop and self.ids[cell] == token else MISSING

    def cells(self, contexts: Ints, tokens: Ints) -> Ints:
        """`cell`, for many at once. Each context is a row that has cells."""
        cells = self.last_at_most(self.ids, contexts, tokens)
        return np.where(self.ids.take(cells) == tokens, cells, MISSING)

    def last_at_most(self, values: Ints, rows: Ints, limits: Ints) -> Ints:
        """In each row, the last cell whose value is at most the limit; failing that, the first cell.

        All the binary searches take their steps together. That is several times faster than
        `searchsorted`, which waits for memory at every step of every search.
        """
        if len(rows) > LANES:
            blocks = (np.s_[start : start + LANES] for start in range(0, len(rows), LANES))
            return np.concatenate([self.last_at_most(values, rows[block], limits[block]) for block in blocks])
        low, last = self.starts.take(rows), self.starts.take(rows + 1) - 1
        steps = np.frexp((last - low).astype(np.float32))[1].astype(np.uint8)
        # Longest searches last, so that those which take a step are always a slice.
        order = steps.argsort(kind="stable")
        low, last, limits = low.take(order), last.take(order), limits.take(order).astype(values.dtype, copy=False)
        idle = np.bincount(steps, minlength=1).cumsum()
        for power in range(len(idle) - 2, -1, -1):
            active = slice(idle[power], None)
            probes = np.minimum(low[active] + (1 << power), last[active])
            probes *= values.take(probes, mode="wrap") <= limits[active]  # the mode with the cheapest bounds check
            np.maximum(low[active], probes, out=low[active])
        found = np.empty(len(low), np.intp)
        found[order] = low
        return found


def running_totals(values: Ints) -> Ints:
    """0, then each cumulative sum. The values' type must be wide enough for the total."""
    totals = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, dtype=values.dtype, out=totals[1:])
    return totals
