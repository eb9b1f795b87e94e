"""Arrays, and lists of them that are held end to end."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[Any]
Floats = NDArray[np.float64]


def running_totals(values: Ints) -> Ints:
    """0, then each cumulative sum. The values' type must be wide enough for the total."""
    totals = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, dtype=values.dtype, out=totals[1:])
    return totals


def offsets_of(items: Sequence[Sized]) -> Ints:
    """Where each would start if they were laid end to end, and then where the last would stop."""
    return running_totals(np.fromiter(map(len, items), np.int64, len(items)))


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Several ranges, end to end."""
    before = running_totals(sizes.astype(np.int64))
    found: Ints = (starts - before[:-1]).repeat(sizes)
    found += np.arange(before[-1])
    return found


def batches(sizes: Ints, most: int, together: Ints | None = None) -> list[slice]:
    """Cut some items into slices whose sizes add up to about `most`. Those alike in a rising `together` stay so."""
    starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // most, prepend=-1))
    starts = starts if together is None else np.unique(together.searchsorted(together[starts]))
    return [np.s_[start:stop] for start, stop in pairwise([*starts.tolist(), len(sizes)])]


def merged(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Ranges that start in order, with those that overlap or touch made one."""
    reached = np.maximum.accumulate(stops)
    opens = np.insert(starts[1:] > reached[:-1], 0, True)[: len(starts)]
    return starts[opens], reached[np.roll(opens, -1)]


def pieces(starts: Ints, sizes: Ints, most: int) -> tuple[Ints, Ints, Ints]:
    """Cut some ranges to at most a size. For each piece: which range it is of, its start and its size."""
    times = -(-sizes // most)
    whose, passed = np.arange(len(times)).repeat(times), ranges(np.zeros_like(times), times) * most
    return whose, starts[whose] + passed, np.minimum(sizes[whose] - passed, most)


def alike_in_length(lengths: Ints, most: int) -> Iterator[tuple[Ints, int]]:
    """The places of some items of one length, and that length. Together they have at most `most`, unless one has."""
    order = lengths.argsort(kind="stable")
    for low, high in pairwise([*np.flatnonzero(np.diff(lengths[order], prepend=-1)).tolist(), len(order)]):
        length = int(lengths[order[low]])
        for start in range(low, high, step := max(most // max(length, 1), 1)):
            yield order[start : min(start + step, high)], length


def paired(high: Ints, low: Ints) -> Ints:
    """Two numbers below 2³¹ in one, which sorts by the first and then the second."""
    return np.asarray(high.astype(np.int64) << 32 | low)


def halves(pairs: Ints) -> tuple[Ints, Ints]:
    return pairs >> 32, pairs & 2**32 - 1


def distinct(values: Ints) -> Ints:
    """In order. `np.unique` hashes, which takes many times as long."""
    values = np.sort(values)
    return np.asarray(values[np.insert(values[1:] != values[:-1], 0, True)[: len(values)]])


@dataclass(frozen=True)
class Runs:
    """Run `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ints
    offsets: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Runs":
        return cls(np.fromiter(chain(*lists), np.int32), offsets_of(lists))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def holding(self, wanted: int) -> Ints:
        """How often each run holds an id."""
        return np.diff(np.flatnonzero(self.ids == wanted).searchsorted(self.offsets))

    def take(self, which: Ints) -> "Runs":
        lengths = self.lengths[which]
        return Runs(self.ids[ranges(self.offsets[which], lengths)], running_totals(lengths.astype(np.int64)))

    def matrix(self, which: Ints, length: int) -> Ints:
        """The first ids of some runs, a row for each."""
        found: Ints = self.ids[self.offsets[which, None] + np.arange(length)]
        return found

    def distinct(self) -> tuple["Runs", Ints]:
        """Each run once, and where each of these stands among those."""
        spelled, size = self.ids.tobytes(), self.ids.itemsize
        numbers: dict[bytes, int] = {}
        places = [
            numbers.setdefault(spelled[low:high], len(numbers))
            for low, high in pairwise((self.offsets * size).tolist())
        ]
        return self.take(np.unique(np.array(places, np.intp), return_index=True)[1]), np.array(places, np.intp)
