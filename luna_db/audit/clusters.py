"""Link the documents that are alike, comparing few pairs and missing none.

With each document's runs in one order, rarest first, two that are alike must share one of their first few. So only
documents with the same run among those are compared: a bucket. This is known as prefix filtering.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from luna_db.arrays import Ints, batches, distinct, halves, paired, ranges
from luna_db.audit.shingles import Shingles
from luna_db.store.jobs import Jobs

# In a bucket up to this size every pair is compared. In a larger one, only those that are not linked yet.
FEW = 32
# Bounds are loosened by this, so that rounding loses no pair that is just at the threshold.
SLACK = 1e-9
_CACHED = 500_000


class Clusters:
    """`numbers` are the documents that may have a partner, and the other arrays go by a place among those."""

    def __init__(
        self, jobs: Jobs, shingles: Shingles, threshold: float, numbers: Ints, sizes: Ints, bits: Ints
    ) -> None:
        self._jobs, self._shingles, self._threshold = jobs, shingles, threshold
        self._numbers, self._sizes, self._bits = numbers, sizes, bits
        self._most = jobs.room // (300 * jobs.threads) + 1
        self._compared = np.zeros(0, np.int64)
        # The lowest document that each is linked to, and its similarity to the closest one.
        self.lowest, self.closest = np.arange(len(numbers)), np.zeros(len(numbers))

    def link(self, ones: Ints, others: Ints, similarities: Ints) -> None:
        np.maximum.at(self.closest, ones, similarities)
        np.maximum.at(self.closest, others, similarities)
        while (apart := self.lowest[ones] != self.lowest[others]).any():
            ones, others = self.lowest[ones[apart]], self.lowest[others[apart]]
            np.minimum.at(self.lowest, np.maximum(ones, others), np.minimum(ones, others))
            while ((higher := self.lowest[self.lowest]) != self.lowest).any():
                self.lowest = higher

    def search(self, buckets: Ints, members: Ints, reach: Ints) -> None:
        """Given some whole buckets in order, and the size of the largest partner that each member could have there."""
        buckets = (np.diff(buckets, prepend=-1) != 0).cumsum()
        few = np.bincount(buckets)[buckets] <= FEW
        self._rounds(buckets[few], members[few], reach[few], every_pair=True)
        self._rounds(buckets[~few], members[~few], reach[~few], every_pair=False)

    def _rounds(self, buckets: Ints, members: Ints, reach: Ints, *, every_pair: bool) -> None:
        """Some members of each bucket meet the others, and leave. Near copies are all linked by the first."""
        leaving = FEW if every_pair else 1
        while len(buckets):
            groups = paired(buckets, members if every_pair else self.lowest[members])
            order = groups.argsort(kind="stable")
            buckets, members, reach, groups = (column[order] for column in (buckets, members, reach, groups))
            # The smaller of a pair must reach a partner of its own size. A member that none of those can meet goes.
            sizes, opens = self._sizes[members], np.diff(buckets, prepend=-1) > 0
            which, firsts, hosts = opens.cumsum() - 1, np.flatnonzero(opens), reach >= sizes
            stops = np.append(firsts[1:], len(buckets))
            alive = (groups[firsts] != groups[stops - 1])[which]
            alive &= reach >= np.minimum.reduceat(np.where(hosts, sizes, 2**62), firsts)[which]
            alive &= sizes <= np.maximum.reduceat(reach * hosts, firsts)[which]
            if alive.all():
                turns = hosts.cumsum()
                going = np.flatnonzero(hosts & (turns - (turns - hosts)[firsts][which] <= leaving))
                # Each meets the members before its own group, and those after it.
                own = [groups.searchsorted(groups[going], side) for side in ("left", "right")]
                starts = np.column_stack([firsts[which[going]], own[1]]).ravel()
                lengths = np.column_stack([own[0], stops[which[going]]]).ravel() - starts
                for part in batches(lengths, self._most):
                    ones, others = going.repeat(2)[part].repeat(lengths[part]), ranges(starts[part], lengths[part])
                    fit = (sizes[ones] <= reach[others]) & (sizes[others] <= reach[ones])
                    self._compare(members[ones[fit]], members[others[fit]], every_pair=every_pair)
                alive[going], leaving = False, 2 * leaving
            buckets, members, reach = buckets[alive], members[alive], reach[alive]

    def _compare(self, ones: Ints, others: Ints, *, every_pair: bool) -> None:
        # Each run flips one of a document's bits, so two differ in no more bits than runs.
        differing = sum(np.bitwise_count(bits[ones] ^ bits[others]).astype(np.int16) for bits in self._bits)
        allowed = (self._sizes[ones] + self._sizes[others]) * ((1 - self._threshold) / (1 + self._threshold) + SLACK)
        hopeful = (differing <= allowed) & (every_pair | (self.lowest[ones] != self.lowest[others]))
        fresh = distinct(paired(np.minimum(ones, others)[hopeful], np.maximum(ones, others)[hopeful]))
        fresh = fresh[np.append(self._compared, -1)[self._compared.searchsorted(fresh)] != fresh]
        self._compared = np.sort(np.concatenate([self._compared[: 8 * self._most], fresh]))
        ones, others = halves(fresh)
        found = np.concatenate([np.zeros(0), *self._similarities(ones, others)])
        alike = found >= self._threshold
        self.link(ones[alike], others[alike], found[alike])

    def _similarities(self, ones: Ints, others: Ints) -> Iterator[Ints]:
        def measure(part: slice, _: object) -> Ints:
            return self._shingles.similarities(self._numbers[ones[part]], self._numbers[others[part]])

        parts = batches(self._sizes[ones] + self._sizes[others], min(self._most, _CACHED))
        return self._jobs.in_order(partial(measure, part) for part in parts)
