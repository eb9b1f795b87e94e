"""Search many rows of one sorted array at once. Row r is the cells from `starts[r]` up to `starts[r + 1]`.

A row may be empty, but must not then be searched.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from luna_db.arrays import Ints, running_totals

MISSING = -1
# How many searches go in step: few enough for their arrays to stay in the cache.
LANES = 32_768


def blocks(starts: Ints) -> Iterator[tuple[Ints, slice]]:
    """All the cells, a few whole rows at a time: the row of each, and their slice."""
    for low in range(0, len(starts) - 1, LANES):
        edges = starts[low : low + LANES + 1]
        yield np.arange(low, low + len(edges) - 1).repeat(np.diff(edges)), slice(int(edges[0]), int(edges[-1]))


def last_at_most(values: Ints, starts: Ints, rows: Ints, limits: Ints) -> Ints:
    """In each row, the last cell whose value is at most the limit; failing that, the first cell.

    All the binary searches take their steps together. That is several times faster than
    `searchsorted`, which waits for memory at every step of every search.
    """
    found = np.empty(len(rows), np.intp)
    for lanes in _lanes(len(rows)):
        found[lanes], last = starts.take(rows[lanes]), starts[1:].take(rows[lanes]) - 1
        _narrow(values, found[lanes], last, limits[lanes])
    return found


def find(ids: Ints, starts: Ints, rows: Ints, wanted: Ints) -> Ints:
    """In each row, the cell that holds an id, or MISSING."""
    found = np.empty(len(rows), np.intp)
    for lanes in _lanes(len(rows)):
        cells, last = found[lanes], starts[1:].take(rows[lanes]) - 1
        cells[:] = starts.take(rows[lanes])
        _narrow(ids, cells, last, wanted[lanes])
        cells += 1  # so that multiplying by 0 and taking the 1 away again gives MISSING
        cells *= (ids.take(cells - 1, mode="clip") == wanted[lanes]) & (cells <= last + 1)
        cells -= 1
    return found


def _lanes(size: int) -> Iterator[slice]:
    return (np.s_[start : start + LANES] for start in range(0, size, LANES))


def _narrow(values: Ints, first: Ints, last: Ints, limits: Ints) -> None:
    # Longest searches last, so that those which take a step are always a slice.
    order = np.flatnonzero(last > first)
    steps = np.frexp((last - first).take(order).astype(np.float32))[1].astype(np.uint8)
    order = order.take(steps.argsort(kind="stable"))
    low, last, limits = first.take(order), last.take(order), limits.take(order).astype(values.dtype, copy=False)
    idle = np.bincount(steps, minlength=1).cumsum()
    for power in range(len(idle) - 2, -1, -1):
        active = slice(idle[power], None)
        probes = np.minimum(low[active] + (1 << power), last[active])
        probes *= values.take(probes, mode="wrap") <= limits[active]  # the mode with the cheapest bounds check
        np.maximum(low[active], probes, out=low[active])
    first[order] = low


@dataclass(frozen=True)
class Buckets:
    """Cuts each row into as many buckets as it has cells, by where an id usually lies. A search reads one bucket."""

    row_starts: Ints
    # For each id, the share of all cells that hold a lower one, in units of 2⁻³².
    shares: Ints
    starts: Ints

    @classmethod
    def of(cls, ids: Ints, row_starts: Ints) -> "Buckets":
        times = np.bincount(ids[:: len(ids) // 1_000_000 + 1].clip(0))
        shares = (running_totals(times) << 32) // (times.sum() + 1)
        buckets = cls(row_starts, shares.astype(np.uint32), np.zeros(len(ids) + 1, row_starts.dtype))
        for rows, cells in blocks(row_starts):
            sizes = np.bincount(buckets.bucket_of(rows, ids[cells]) - cells.start, minlength=len(rows))
            buckets.starts[1:][cells] = cells.start + sizes.cumsum()
        return buckets

    def find(self, ids: Ints, rows: Ints, wanted: Ints) -> Ints:
        found = np.empty(len(rows), np.intp)
        for lanes in _lanes(len(rows)):
            found[lanes] = find(ids, self.starts, self.bucket_of(rows[lanes], wanted[lanes]), wanted[lanes])
        return found

    def bucket_of(self, rows: Ints, ids: Ints) -> Ints:
        first = self.row_starts.take(rows)
        buckets = (self.row_starts[1:].take(rows) - first).astype(np.int64)
        buckets *= self.shares.take(ids, mode="clip")
        buckets >>= 32
        buckets += first
        return buckets
