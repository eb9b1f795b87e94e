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

from luna_db.arrays import Ints, running_totals
from luna_db.lm.ngram.search import MISSING, Buckets, find

T = TypeVar("T")


@dataclass
class Level:
    order: int
    # Row r is the cells from starts[r] up to starts[r + 1], in id order.
    starts: Ints
    ids: Ints
    counts: Ints
    # Fetches the continuation counts of the cells whose count is above 1. Only Kneser-Ney asks.
    repeats: Callable[[], Ints]
    # For each kind of shortcut: what it is for, how many lookups have gone without it, and then the shortcut.
    _shortcuts: dict[str, tuple[Hashable, int, Any]] = field(default_factory=dict)
    _memo: dict[Hashable, Any] = field(default_factory=dict)
    _lock: Any = field(default_factory=RLock)

    def remembered(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Work something out once, however many threads ask."""
        with self._lock:
            if key not in self._memo:
                self._memo[key] = work_out()
        value: T = self._memo[key]
        return value

    def shortcut(self, kind: str, key: Hashable, lookups: int, work_out: Callable[[], T]) -> T | None:
        """Work out something as large as the level, once as many lookups as it has cells have gone without.

        Only the latest key of each kind is kept.
        """
        with self._lock:
            held, earlier, value = self._shortcuts.get(kind, (key, 0, None))
            if held != key:
                earlier, value = 0, None
            if value is None and earlier > len(self.ids):
                value = work_out()
            self._shortcuts[kind] = key, earlier + lookups, value
        found: T | None = value
        return found

    @property
    def sizes(self) -> Ints:
        return self.remembered("sizes", lambda: np.diff(self.starts))

    @property
    def totals(self) -> Ints:
        """Each row's sum, which is the count of its context."""
        return self.remembered("totals", lambda: np.diff(self.cumulative[self.starts]))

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

    def rows_of_note(self, marked: NDArray[np.bool_]) -> tuple[Ints, Ints, Ints]:
        """The rows that have several cells, or a marked one. In a high order they are one in ten.

        Returns each row's number among them, from 1, or else 0; their cells; and where each begins in those.
        """
        noted = np.diff(self.starts) > 1
        noted[self.starts.searchsorted(np.flatnonzero(marked).astype(self.starts.dtype), "right") - 1] = True
        rows, numbers = np.flatnonzero(noted), np.zeros(len(noted), self.starts.dtype)
        numbers[rows] = np.arange(1, len(rows) + 1)
        sizes = self.starts[rows + 1] - self.starts[rows]
        starts = running_totals(sizes)
        return numbers, np.arange(starts[-1]) + (self.starts[rows] - starts[:-1]).repeat(sizes), starts[:-1]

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
        if buckets := self.shortcut("buckets", None, len(contexts), lambda: Buckets.of(self.ids, self.starts)):
            return buckets.find(self.ids, contexts, tokens)
        return find(self.ids, self.starts, contexts, tokens)
