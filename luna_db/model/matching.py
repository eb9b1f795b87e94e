"""Find the n-grams of a batch of texts in the tables, and apply the chain rule.

A large batch is matched against whole tables. One sentence, or a batch whose tables do not fit in memory,
is matched against just the rows that it needs, a few million cells at a time. The same code runs either way.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, pairwise

import numpy as np

from luna_db.model.counts import Counts
from luna_db.model.levels import Level
from luna_db.model.search import MISSING, Ints, blocks
from luna_db.model.smoothing import Floats, Smoother
from luna_db.settings import BOUNDARY, UNKNOWN

# What a fetched cell costs in memory, with its sums, several times over: the batch needs room too.
CELL_BYTES = 400


@dataclass
class Batch:
    """Texts as ids, end to end. Text `i` is `ids[offsets[i]:offsets[i + 1]]`, with its boundaries if it has any."""

    ids: Ints
    offsets: Ints
    as_documents: bool
    # How many of the first ids are there only as context.
    given: int = 0

    @classmethod
    def of(cls, ids: Ints, offsets: Ints, *, as_documents: bool) -> "Batch":
        if as_documents:
            ids = np.insert(ids, offsets.repeat(2)[1:-1], BOUNDARY)
            offsets = offsets + 2 * np.arange(len(offsets))
        return cls(ids, offsets.astype(np.int64), as_documents)

    def stretches(self, size: int, order: int) -> Iterator[tuple[slice, "Batch"]]:
        """Batches that predict `size` ids each, however long a text is, and which texts each has a part of."""
        for low in range(0, len(self.ids), size):
            start, stop = max(low - order, 0), min(low + size, len(self.ids))
            first, last = self.offsets.searchsorted(start, "right") - 1, self.offsets.searchsorted(stop)
            offsets = self.offsets[first : last + 1].clip(start, stop) - start
            yield slice(first, last), Batch(self.ids[start:stop], offsets, self.as_documents, low - start)

    @property
    def firsts(self) -> Ints:
        return self.offsets[:-1][np.diff(self.offsets) > 0]

    @cached_property
    def depths(self) -> Ints:
        """The length of the longest n-gram that ends at each position."""
        return np.arange(1, len(self.ids) + 1) - self.offsets[:-1].repeat(np.diff(self.offsets))

    @property
    def tokens(self) -> Ints:
        """How many tokens of each text are predicted: its end is, and its start is not."""
        return np.diff(self.offsets) - self.as_documents

    @property
    def unknown(self) -> Ints:
        return np.diff(np.flatnonzero(self.ids == UNKNOWN).searchsorted(self.offsets))

    def log10_sums(self, probabilities: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            logs = np.log10(probabilities)
        logs[: self.given] = 0
        if self.as_documents:
            logs[self.firsts] = 0
        sums = np.zeros(len(self.offsets) - 1)
        sums[np.diff(self.offsets) > 0] = np.add.reduceat(logs, self.firsts)
        return sums


@dataclass
class Match:
    """Some of one order's findings: the positions whose context was seen, its row, and the n-gram's cell or MISSING."""

    level: Level
    places: Ints
    rows: Ints
    cells: Ints

    def weights(self, smoother: Smoother) -> tuple[Floats, Floats]:
        """Each n-gram's own share, and its context's backoff."""
        level = self.level
        if table := level.shortcut("weights", smoother, len(self.cells), partial(_all_weights, smoother, level)):
            return table[0].take(self.cells), table[1].take(self.rows)
        own, seen = np.zeros(len(self.cells)), np.flatnonzero(self.cells != MISSING)
        own[seen] = smoother.own(level, self.rows.take(seen), self.cells.take(seen))
        return own, smoother.backoff(level, self.rows)


def _all_weights(smoother: Smoother, level: Level) -> tuple[Floats, Floats]:
    # The extra 0 at the end is MISSING's.
    own, backoff = np.zeros(len(level.ids) + 1), np.zeros(len(level.starts) - 1)
    for rows, cells in blocks(level.starts):
        own[cells] = smoother.own(level, rows, cells)
        backoff[rows] = smoother.backoff(level, rows)
    return own, backoff


def is_large(counts: Counts, order: int, tokens: int) -> bool:
    """Whether whole tables would be quicker than rows, counting what earlier jobs have spent."""
    return counts.worth_loading(order, 10 * order + tokens // 200)


def match(counts: Counts, batch: Batch, order: int, *, whole: bool) -> Iterator[Match]:
    """The findings of each order in turn, each in one part or more."""
    ids = batch.ids
    levels = counts.levels(order if whole else 1)
    continues = np.ones(len(ids) + 1, bool)
    continues[batch.offsets] = False
    # A token's cell in the first level is its id.
    places, cells = np.arange(len(ids)), ids
    yield Match(levels[0], places, np.zeros(len(ids), np.intp), cells)
    times = None if whole else levels[0].counts.take(cells)
    for n in range(2, order + 1):
        going = np.flatnonzero((cells != MISSING) & continues[1:].take(places))
        places, contexts = places.take(going) + 1, cells.take(going)
        if times is None:
            cells = levels[n - 1].cells(contexts, ids.take(places))
            yield Match(levels[n - 1], places, contexts, cells)
            continue
        # Cells are numbered in the table's order, so sorted contexts give stretches of the table.
        by_context = contexts.argsort()
        places, contexts, sizes = places[by_context], contexts[by_context], times[going[by_context]]
        cells, times, passed = np.full(len(places), MISSING), np.zeros(len(places), np.int64), 0
        for part, level, rows in _fetched(counts, n, ids, places, contexts, sizes):
            found = level.cells(rows, ids[places[part]])
            yield Match(level, places[part], rows, found)
            cells[part], times[part] = np.where(found == MISSING, MISSING, found + passed), level.counts[found]
            passed += len(level.ids)


def _fetched(
    counts: Counts, n: int, ids: Ints, places: Ints, contexts: Ints, times: Ints
) -> Iterator[tuple[slice, Level, Ints]]:
    """Parts of the sorted places, each with the rows after its contexts and the row of each place."""
    opens = np.diff(contexts, prepend=MISSING) != 0
    firsts, rows = np.flatnonzero(opens), opens.cumsum() - 1
    # A row has no more cells than its context has occurrences.
    groups = np.minimum(times[firsts], counts.width).cumsum(dtype=np.int64) // max(counts.session.room // CELL_BYTES, 1)
    edges = [0, *(np.flatnonzero(np.diff(groups)) + 1), len(firsts)]
    bounds = np.hstack([firsts, len(places)])
    for low, high in pairwise(edges):
        part = slice(bounds[low], bounds[high])
        yield part, counts.rows(ids[places[firsts[low:high], None] + np.arange(1 - n, 0)]), rows[part] - low


def probabilities(smoothers: list[Smoother], batch: Batch, matches: Iterable[Match]) -> list[Floats]:
    """Under each smoother, P(token | the tokens before it) at every position."""
    results: list[Floats] = []
    for n, parts in groupby(matches, lambda found: found.level.order):
        if n == 1:
            unigrams = next(parts).level
            results = [smoother.unigrams(unigrams).take(batch.ids) for smoother in smoothers]
            continue
        steps = [
            (smoother, result, _pass_unseen(smoother, result, batch, n))
            for smoother, result in zip(smoothers, results, strict=True)
            if n <= smoother.order
        ]
        for found in parts:
            for smoother, result, lower in steps:
                result[found.places] = smoother.blend(*found.weights(smoother), lower.take(found.places))
    return results


def _pass_unseen(smoother: Smoother, result: Floats, batch: Batch, n: int) -> Floats:
    """Raise the results to order n as if no context had been seen. Returns what they were."""
    if smoother.recursive and smoother.unseen_backoff == 1:
        return result
    lower = result.copy()
    np.copyto(result, smoother.blend(np.zeros(1), smoother.unseen_backoff, lower), where=batch.depths >= n)
    return lower
