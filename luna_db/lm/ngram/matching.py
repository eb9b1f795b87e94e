"""Find the n-grams of a batch of texts in the tables, and apply the chain rule.

A large batch is matched against whole tables. One sentence, or a batch whose tables do not fit in memory,
is matched against just the rows that it needs, a few million cells at a time. The same code runs either way.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from luna_db.arrays import Floats, Ints, batches
from luna_db.lm.model import Batch
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.levels import Level
from luna_db.lm.ngram.search import MISSING, blocks
from luna_db.lm.ngram.smoothing import Smoother

# What a fetched cell costs in memory, with its sums, several times over: the batch needs room too.
CELL_BYTES = 400


def stretches(batch: Batch, size: int, order: int) -> Iterator[tuple[int, int, Batch]]:
    """Batches that predict `size` ids each: where those start, and how many ids come before them only as context."""
    for low in range(0, len(batch.ids), size):
        start, stop = max(low - order, 0), min(low + size, len(batch.ids))
        first, last = batch.offsets.searchsorted(start, "right") - 1, batch.offsets.searchsorted(stop)
        offsets = batch.offsets[first : last + 1].clip(start, stop) - start
        yield low, low - start, Batch(batch.ids[start:stop], offsets, batch.as_documents)


def depths(batch: Batch) -> Ints:
    """The length of the longest n-gram that ends at each position."""
    return np.arange(1, len(batch.ids) + 1) - batch.offsets[:-1].repeat(batch.lengths)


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
        own[seen] = smoother.formula.own(level, self.rows.take(seen), self.cells.take(seen))
        return own, smoother.formula.backoff(level, self.rows)


def _all_weights(smoother: Smoother, level: Level) -> tuple[Floats, Floats]:
    # The extra 0 at the end is MISSING's.
    own, backoff = np.zeros(len(level.ids) + 1), np.zeros(len(level.starts) - 1)
    for rows, cells in blocks(level.starts):
        own[cells] = smoother.formula.own(level, rows, cells)
        backoff[rows] = smoother.formula.backoff(level, rows)
    return own, backoff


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
    bounds = np.hstack([firsts, len(places)])
    sizes, most = np.minimum(times[firsts], counts.width), max(counts.session.room // CELL_BYTES, 1)
    for some in batches(sizes, most) or [slice(0, 0)]:  # an order with no seen context still has its say
        part = slice(bounds[some.start], bounds[some.stop])
        yield part, counts.rows(ids[places[firsts[some], None] + np.arange(1 - n, 0)]), rows[part] - some.start


def probabilities(smoother: Smoother, batch: Batch, matches: Iterator[Match]) -> Floats:
    """P(token | the tokens before it) at every position."""
    result = smoother.unigrams(next(matches).level).take(batch.ids)
    for n, parts in groupby(matches, lambda found: found.level.order):
        lower = _pass_unseen(smoother, result, batch, n)
        for found in parts:
            result[found.places] = smoother.blend(*found.weights(smoother), lower.take(found.places))
    return result


def _pass_unseen(smoother: Smoother, result: Floats, batch: Batch, n: int) -> Floats:
    """Raise the results to order n as if no context had been seen. Returns what they were."""
    if smoother.formula.recursive and smoother.formula.unseen_backoff == 1:
        return result
    lower = result.copy()
    np.copyto(result, smoother.blend(np.zeros(1), smoother.formula.unseen_backoff, lower), where=depths(batch) >= n)
    return lower
