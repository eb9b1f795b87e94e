"""A smoother over a file's counts, as a `LanguageModel`. Its state is the last few ids."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

import numpy as np

from luna_db.arrays import Floats, Ints
from luna_db.errors import LunaError, require_choice, require_count
from luna_db.index.index import followers
from luna_db.lm.draw import Wheel
from luna_db.lm.folding import every_id
from luna_db.lm.model import Batch, Pace, Row, Walk
from luna_db.lm.ngram import in_step
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.distribution import Distributions
from luna_db.lm.ngram.matching import Match, depths, match, probabilities, stretches
from luna_db.lm.ngram.search import MISSING
from luna_db.lm.ngram.smoothing import SMOOTHERS, RawCounts, Smoother
from luna_db.settings import RARE, UNKNOWN

Context = tuple[int, ...]
SLICE_BYTES = 2_500_000
# What matching one token takes in memory.
_TOKEN_BYTES = 216
# Up to this many tokens, a whole distribution is as quick to build as a mixture, and quicker to draw from.
_DENSE_WIDTH = 1_000


class NgramModel:
    """Raw counts have no row after an unseen context, unless they may `shorten` it until it is seen."""

    def __init__(self, counts: Counts, smoother: Smoother, *, shorten: bool = False) -> None:
        self.counts, self.smoother, self.vocabulary = counts, smoother, counts.vocabulary
        self.name, self.order, self.normalised = smoother.formula.name, smoother.order, smoother.formula.normalised
        self._raw, self._shorten = self.name == RawCounts.name, shorten
        self._distributions = Distributions(counts, smoother)
        self._remembered = slice(1 - self.order, None) if self.order > 1 else slice(0)

    def log_probs(self, texts: Batch) -> Floats:
        found = np.empty(len(texts.ids))
        for place, given, stretch, matches in self.matched(texts):
            found[place : place + len(stretch.ids) - given] = probabilities(self.smoother, stretch, matches)[given:]
        with np.errstate(divide="ignore"):
            return np.log10(found, out=found)

    def matched(self, texts: Batch) -> Iterator[tuple[int, int, Batch, Iterator[Match]]]:
        """As `stretches` gives them, each with its matches. A slice is one stretch, unless it has a long document."""
        # Asking for one row's weight works out the sums of them all.
        whole = self.counts.load_if_cheaper(
            self.order, len(texts.ids), partial(self.smoother.formula.backoff, rows=slice(1))
        )
        most = max(self.pace().slice_bytes * 3 // (2 * self.counts.settings.rule.token_bytes), 1)
        for place, given, stretch in stretches(texts, most, self.order):
            yield place, given, stretch, match(self.counts, stretch, self.order, whole=whole)

    def start(self, prompt: list[int]) -> Context:
        return tuple(prompt[self._remembered])

    def step(self, state: Context, token: int) -> Context:
        return (*state, token)[self._remembered]

    def distribution(self, state: Context) -> Row:
        if self._raw:
            rows = (self._raw_row(state[start:]) for start in range(len(state) * self._shorten + 1))
            ids, found = next((row for row in rows if len(row[0])), (np.zeros(0, int), np.zeros(0, int)))
            return Row(ids, found, max(int(found.sum()), 1), found.take)
        ids = every_id(self.vocabulary.size)
        return Row(ids, self._distributions.dense(state), counts=lambda places: self._counts_after(state, ids[places]))

    def _raw_row(self, context: Context) -> tuple[Ints, Ints]:
        counts = self.counts
        if len(context) < counts.settings.answered_order:
            return (row := counts.row(context)).ids, row.counts
        counts.settings.require_documents("a context that is as long as the stored order")
        return followers(counts.finder.index, counts.finder.stream, list(context))

    def _counts_after(self, context: Context, ids: Ints) -> Ints:
        row, found = self.counts.row(context), np.zeros(self.counts.width, np.int64)
        found[row.ids[row.ids != RARE]] = row.counts[row.ids != RARE]
        # Where cells were pruned, a missing one may have had a count.
        pruned = RARE in row.ids[:1] or (self.counts.settings.pruned and not len(row.ids) and UNKNOWN not in context)
        return np.ma.masked_array(found[ids], pruned & (found[ids] == 0) & (ids != UNKNOWN))

    def pace(self) -> Pace:
        counts = self.counts
        size = counts.session.room * counts.settings.rule.token_bytes // _TOKEN_BYTES
        if not counts.fits(self.order):
            # Each slice then costs a pass over the tables. So they are large, and go one at a time.
            return Pace(min(size, 80 * SLICE_BYTES))
        # It still costs a pass over the vocabulary. The first slice loads the tables.
        return Pace(min(size // 8, max(SLICE_BYTES, 4 * counts.width)), alone=int(not counts.is_loaded(self.order)))

    def reasons(self, texts: Batch) -> tuple[Ints, Ints, Ints, Floats]:
        formula, size, reach = self.smoother.formula, len(texts.ids), depths(texts)
        length, count, context_count = np.zeros((3, size), np.int64)
        backoff = np.ones(size)
        matches = match(self.counts, texts, self.order, whole=self.counts.is_loaded(self.order))
        for n, parts in groupby(matches, lambda found: found.level.order):
            (here, total), weights = np.zeros((2, size), np.int64), np.full(size, formula.unseen_backoff)
            for found in parts:
                seen = found.cells != MISSING
                here[found.places[seen]] = found.level.counts[found.cells[seen]]
                total[found.places] = found.level.totals[found.rows]
                weights[found.places] = formula.backoff(found.level, found.rows)
            # The longest n-gram that was seen, or the one that a model without backoff had to use.
            used = (reach >= n) & ((here > 0) | (n == 1) | (not formula.recursive))
            length[used], count[used], context_count[used], backoff[used] = n, here[used], total[used], 1
            passed = (reach >= n) & (here == 0) & formula.recursive
            backoff[passed] *= weights[passed]
        return length, count, context_count, backoff

    def wheel(self, state: Context) -> Wheel | None:
        sparse = not self._raw and self.normalised and self.counts.width > _DENSE_WIDTH
        return self._distributions.wheel(state) if sparse else None

    def walks(self, state: Context, texts: int, length: int, seed: int) -> Iterable[Walk] | None:
        if self._raw and in_step.fits(texts, length) and self.counts.worth_loading(self.order, texts * min(length, 50)):
            return in_step.walks(self.counts.levels(self.order), state, texts, length, seed)
        return None


def ngram_model(counts: Counts, name: str, order: int | None, k: float = 1.0, *, shorten: bool = False) -> NgramModel:
    """The smoother of that name, at an order that the file stores."""
    stored = counts.settings.order
    if order is not None:
        require_count("--order", order, 1)
        if order > stored:
            raise LunaError(f"--order {order} is above this file's order, {stored}. Build it again with a higher one.")
    require_choice("--smoothing", name, SMOOTHERS)
    if not (isinstance(k, int | float) and 0 < k * counts.width < math.inf):
        raise LunaError(f"--k cannot be {k!r}. Give a number above 0.")
    order = int(order or stored)
    smoother = Smoother(SMOOTHERS[name](counts, order, float(k)), order, counts.width)
    if smoother.order > 1 and not smoother.formula.survives_pruning:
        counts.settings.require_unpruned(f"--smoothing {name}", "Use --smoothing kneser-ney")
    return NgramModel(counts, smoother, shorten=shorten)


def raw_rows(counts: Counts, order: int) -> NgramModel:
    """For `next`, whose context may be of any length: the index has the rows that the tables lack."""
    return NgramModel(counts, Smoother(RawCounts(), order, counts.width))
