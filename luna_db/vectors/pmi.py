"""The table of positive PMI between a word and the words around it, in parts that wait on disk.

Its counts are those of `collocations`, on both sides and weighted by distance; a test holds the two equal.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from luna_db.arrays import Ints, batches, running_totals
from luna_db.build.parking import Parked
from luna_db.store.jobs import Jobs
from luna_db.vectors.sparse import Sparse

# What a pair of tokens takes while its part is counted, and how many pairs make a part that sorts quickly.
_PAIR_BYTES, _PAIRS = 60, 4_000_000
_DISTANCE_BITS = 7


class PmiTable:
    """`ids` is the corpus as words from 1, with a 0 around each document. `counts` is about how many of each."""

    def __init__(self, jobs: Jobs, folder: Path, ids: Ints, counts: Ints, window: int) -> None:
        self._jobs, self._ids, self._window, self.size = jobs, ids, window, len(counts)
        # Each part scans the corpus, so a large corpus has large parts if it can.
        pairs = 2 * window * counts
        most = min(max(_PAIRS, pairs.sum() // 32), jobs.room // (_PAIR_BYTES * jobs.threads) + 1)
        self._parts = [(rows, Parked(folder, f"pmi-{rows.start}")) for rows in batches(pairs, most)]
        totals = np.concatenate(jobs.each("Counting pairs", [partial(self._count, *part) for part in self._parts]))
        smoothed = totals**0.75 / max(np.sum(totals**0.75), 1)
        with np.errstate(divide="ignore"):
            self._as_word, self._as_context = (np.log2(one).astype(np.float32) for one in (totals, smoothed))
        jobs.each("Weighing pairs", [partial(self._weigh, *part) for part in self._parts])

    def _count(self, rows: slice, part: Parked, _: object) -> Ints:
        """Returns each row's total."""
        keys = np.concatenate(list(self._pairs(np.flatnonzero((self._ids > rows.start) & (self._ids <= rows.stop)))))
        keys.sort()
        weights = np.reciprocal(keys & 2**_DISTANCE_BITS - 1, dtype=np.float64)
        keys >>= _DISTANCE_BITS
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        words, contexts = np.divmod(keys[firsts], self.size)
        counts, words = np.add.reduceat(weights, firsts), words - rows.start
        part.park(words=words.astype(np.int32), contexts=contexts.astype(np.int32), counts=counts.astype(np.float32))
        return np.bincount(words, counts, rows.stop - rows.start)

    def _pairs(self, starts: Ints) -> Iterator[Ints]:
        """Word, context and distance in one number."""
        own = (self._ids[starts].astype(np.int64) - 1) * self.size - 1
        for step in (1, -1):
            places, words = starts, own
            for distance in range(1, self._window + 1):
                places = places + step
                inside = (contexts := self._ids[places]) != 0
                places, words = places[inside], words[inside]
                yield (words + contexts[inside]) << _DISTANCE_BITS | distance

    def _weigh(self, rows: slice, part: Parked, _: object) -> None:
        """The counts are symmetric, so the same cells make these rows of the table and of its transpose."""
        words, contexts, logs = part.take("words"), part.take("contexts"), np.log2(part.take("counts"))
        for side, (own, other) in enumerate([(self._as_word, self._as_context), (self._as_context, self._as_word)]):
            pmi = logs - own[rows].take(words) - other.take(contexts)
            positive = pmi > 0
            offsets = running_totals(np.bincount(words[positive], minlength=rows.stop - rows.start))
            part.park(**{f"ids{side}": contexts[positive], f"offsets{side}": offsets, f"values{side}": pmi[positive]})

    def times(self, dense: Ints, *, transposed: bool = False) -> Ints:
        def product(part: Parked, _: object) -> Ints:
            return Sparse(*(part.read(f"{name}{transposed:d}") for name in ("ids", "offsets", "values"))) @ dense

        return np.concatenate(self._jobs.each("Factoring", [partial(product, part) for _, part in self._parts]))
