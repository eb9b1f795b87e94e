"""Find runs in the stored order of the suffixes, where the occurrences of any run are neighbours."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from luna_db.arrays import Ints, Runs, running_totals
from luna_db.index.scan import Found, Scan
from luna_db.index.stream import Column, Stream
from luna_db.settings import UNKNOWN
from luna_db.store.statements import numbered

# A query costs as much as several rows of it, so a search in the file tries this many places at a step.
_PROBES = 7
# What such a search costs, in ranges read.
_READS = 30
# How many ids are compared at a step: few enough to stay in the cache.
_CELLS = 2**17


class SuffixOrder:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.slots = Column(stream.session, "_luna.suffixes", "slot", stream.ids.size)

    def _load_if_cheaper(self, searches: int) -> bool:
        return all([column.load_if_cheaper(_READS * max(searches - 1, 0)) for column in (self.slots, self._stream.ids)])  # noqa: C419

    def _is_slower_than_a_scan(self, runs: Runs) -> bool:
        """A large batch, with no room for the arrays."""
        return not self._load_if_cheaper(len(runs)) and len(runs) > max(self.slots.size // 1_000_000, 10)

    def counts(self, runs: Runs) -> Ints:
        if self._is_slower_than_a_scan(runs):
            return Scan(self._stream).counts(runs)
        starts, stops = self._ranges(runs)
        return np.asarray(stops - starts)

    def places(self, runs: Runs) -> Iterator[Found]:
        if self._is_slower_than_a_scan(runs):
            yield from Scan(self._stream).places(runs)
            return
        starts, stops = self._ranges(runs)
        most = max(self._stream.session.room // 100, 1)
        while len(left := np.flatnonzero(starts < stops)):
            sizes = np.diff(running_totals(stops[left] - starts[left]).clip(max=most))
            left, sizes = left[sizes > 0], sizes[sizes > 0]
            yield left.repeat(sizes), self.slots.stretches(starts[left], sizes).astype(np.int64)
            starts[left] += sizes

    def _ranges(self, runs: Runs) -> tuple[Ints, Ints]:
        """For each run, where the suffixes that start with it begin and end."""
        bounds, loaded = np.zeros((2, len(runs)), np.int64), self._load_if_cheaper(0)
        lengths = runs.lengths * (runs.holding(UNKNOWN) == 0)
        for length in np.unique(lengths[lengths > 0]).tolist():
            alike, step = np.flatnonzero(lengths == length), max(_CELLS // length, 1) if loaded else 1
            for which in np.split(alike, range(step, len(alike), step)):
                wanted = runs.matrix(which, length)
                depth = 1 if loaded else min(length, self._stream.session.settings.answered_order)
                low, high = self._firsts[wanted[:, 0] + [[0], [1]]] if loaded else self._opening(wanted[0, :depth])
                bounds[:, which] = (
                    (low, high) if depth == length else self._search(wanted, low, high, 1 if loaded else _PROBES)
                )
        return bounds[0], bounds[1]

    @cached_property
    def _firsts(self) -> Ints:
        """Where the suffixes that start with each id begin."""
        return running_totals(self._stream.session.arrays("SELECT count FROM _luna.counts_1")["count"])

    def _opening(self, ids: Ints) -> Ints:
        """The range of a stored n-gram. Before it come the n-grams that branch off lower, at each of its places."""
        rows = " UNION ALL ".join(
            f"SELECT count, w{n} = {ids[n - 1]} AS same, {n} AS n FROM _luna.counts_{n} WHERE "
            + numbered("w# = {#} AND ", range(1, n), "").format(None, *ids)
            + f"w{n} <= {ids[n - 1]}"
            for n in range(2, len(ids) + 1)
        )
        low, size = self._firsts[ids[0]], self._firsts[ids[0] + 1] - self._firsts[ids[0]]
        if rows:
            sums = f"sum(count) FILTER (NOT same), sum(count) FILTER (same AND n = {len(ids)})"
            [(before, size)] = self._stream.session.rows(f"SELECT {sums} FROM ({rows})")
            low += before or 0
        return np.array([[low], [low + (size or 0)]])

    def _search(self, wanted: Ints, low: Ints, high: Ints, probes: int) -> Ints:
        """Narrow each row's range to the suffixes that start with it. Every probe informs both of its ends."""
        least, most = np.array([low, low]), np.array([high, high])
        for end in (0, 1):
            while len(rows := np.flatnonzero(least[end] < most[end])):
                below, sizes = least[end, rows, None], (most[end] - least[end])[rows, None]
                at = below + sizes * (2 * np.arange(probes) + 1) // (2 * probes)
                signs = self._compare(at, wanted[rows])
                for side, before in enumerate((signs < 0, signs <= 0)):
                    least[side, rows] = np.maximum(least[side, rows], np.where(before, at + 1, 0).max(axis=1))
                    most[side, rows] = np.minimum(most[side, rows], np.where(before, 2**62, at).min(axis=1))
        return least

    def _compare(self, places: Ints, wanted: Ints) -> Ints:
        """Below 0 where the suffix at a place comes before its row of `wanted`, and 0 where it starts with that."""
        asked, back = np.unique(places, return_inverse=True) if places.shape[1] > 1 else (places.ravel(), slice(None))
        found = self._stream.ids.windows(self.slots.windows(asked, 1)[:, 0].astype(np.int64), wanted.shape[1])[back]
        differences = found.reshape(*places.shape, -1) - wanted[:, None]
        return np.take_along_axis(differences, (differences != 0).argmax(axis=2)[..., None], 2)[..., 0]
