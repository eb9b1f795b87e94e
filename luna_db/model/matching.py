"""Find the n-grams of a batch of texts in the tables, and apply the chain rule.

One sentence is matched against the few rows that it needs, and a large batch against whole tables.
The same code runs either way.
"""

from dataclasses import dataclass

import numpy as np

from luna_db.model.counts import Counts
from luna_db.model.levels import MISSING, Ints, Level
from luna_db.model.smoothing import Floats, Smoother
from luna_db.settings import BOUNDARY, UNKNOWN


@dataclass
class Batch:
    """Texts as ids, end to end. Text `i` is `ids[offsets[i]:offsets[i + 1]]`, with its boundaries if it has any."""

    ids: Ints
    offsets: Ints
    as_documents: bool

    @classmethod
    def of(cls, ids: Ints, offsets: Ints, *, as_documents: bool) -> "Batch":
        if as_documents:
            ids = np.insert(ids, offsets.repeat(2)[1:-1], BOUNDARY)
            offsets = offsets + 2 * np.arange(len(offsets))
        return cls(ids, offsets, as_documents)

    @property
    def firsts(self) -> Ints:
        return self.offsets[:-1][np.diff(self.offsets) > 0]

    @property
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
        if self.as_documents:
            logs[self.firsts] = 0
        sums = np.zeros(len(self.offsets) - 1)
        sums[np.diff(self.offsets) > 0] = np.add.reduceat(logs, self.firsts)
        return sums


@dataclass
class Match:
    """One order's findings: the positions whose context was seen, its row, and the n-gram's cell or MISSING."""

    level: Level
    places: Ints
    rows: Ints
    cells: Ints

    def own(self, smoother: Smoother) -> Floats:
        own, seen = np.zeros(len(self.cells)), np.flatnonzero(self.cells != MISSING)
        own[seen] = smoother.own(self.level, self.rows.take(seen), self.cells.take(seen))
        return own


def is_large(counts: Counts, order: int, tokens: int) -> bool:
    """Whether whole tables would be quicker than rows, counting what earlier jobs have spent."""
    return counts.worth_loading(order, 10 * order + tokens // 5)


def match(counts: Counts, batch: Batch, order: int, *, whole: bool) -> list[Match]:
    ids = batch.ids
    levels = counts.levels(order if whole else 1)
    continues = np.ones(len(ids) + 1, bool)
    continues[batch.offsets] = False
    # A token's cell in the first level is its id.
    matches = [Match(levels[0], np.arange(len(ids)), np.zeros(len(ids), np.intp), ids)]
    for n in range(2, order + 1):
        before = matches[-1]
        going = np.flatnonzero((before.cells != MISSING) & continues[before.places + 1])
        places, rows = before.places[going] + 1, before.cells[going]
        if whole:
            level = levels[n - 1]
        else:
            _, examples, rows = np.unique(rows, return_index=True, return_inverse=True)
            level = counts.rows(ids[places[examples, None] + np.arange(1 - n, 0)])
        matches.append(Match(level, places, rows, level.cells(rows, ids[places])))
    return matches


def probabilities(smoother: Smoother, batch: Batch, matches: list[Match]) -> Floats:
    """P(token | the tokens before it), at every position."""
    result = smoother.unigrams(matches[0].level).take(batch.ids)
    # At most positions a long context is unseen, and some smoothers then change nothing.
    depths = None if smoother.recursive and smoother.unseen_backoff == 1 else batch.depths
    for n, found in enumerate(matches[1 : smoother.order], 2):
        blended = smoother.blend(found.own(smoother), smoother.backoff(found.level, found.rows), result[found.places])
        if depths is not None:
            np.copyto(result, smoother.blend(np.zeros(1), smoother.unseen_backoff, result), where=depths >= n)
        result[found.places] = blended
    return result
