"""The n-gram model with no fixed n: the raw row after the longest ending of the context that the corpus holds.

It is the ∞-gram of Liu and others (2024). All that it asks of the index is how often some runs occur.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from luna_db.arrays import Floats, Ints, Runs, batches, ranges, running_totals
from luna_db.errors import LunaError
from luna_db.lm.model import Batch, Pace, Row
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.model import Context, raw_rows

NAME = "infinigram"
# The ids that one batch of runs may hold. In all, a text may use ten batches, and so many ids for each token.
_BATCH, _FOR_A_TOKEN = 2**21, 300


class Unbounded:
    """Its state is that longest ending."""

    name, order, normalised = NAME, None, True

    def __init__(self, counts: Counts) -> None:
        counts.settings.require_documents(f"--model {NAME}")
        self._counts, self.vocabulary = counts, counts.vocabulary

    def pace(self) -> Pace:
        return Pace(slice_bytes=500_000, lanes=1)

    def log_probs(self, texts: Batch) -> Floats:
        _, count, context_count, _ = self.reasons(texts)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log10(count / context_count))

    def reasons(self, texts: Batch) -> tuple[Ints, Ints, Ints, Floats]:
        # Each text has one more place between its ids than it has ids.
        firsts, places = texts.offsets[:-1], np.arange(len(texts.ids))
        shift = np.arange(len(texts))
        ends = _Endings(self._counts, np.insert(texts.ids, texts.offsets[1:], 0))
        ends.find_all(firsts + shift, texts.offsets[1:] + shift)
        before = places + shift.repeat(texts.lengths)
        count = ends.counts[before + 1] * (ends.starts[before + 1] == ends.starts[before])
        return before + 1 - ends.starts[before], count, ends.counts[before], np.ones(len(places))

    def start(self, prompt: list[int]) -> Context:
        ends, last = _Endings(self._counts, np.array(prompt, np.int32)), np.array([len(prompt)])
        ends.find(last, np.zeros(1, np.int64), last, whole_first=True)
        return tuple(prompt[ends.starts[-1] :])

    def step(self, state: Context, token: int) -> Context:
        return self.start([*state, token])

    def distribution(self, state: Context) -> Row:
        return raw_rows(self._counts, len(state) + 1).distribution(state)

    def distributions(self, states: Sequence[Context]) -> Iterator[Row]:
        return map(self.distribution, states)


class _Endings:
    """For places between some ids: where the longest run that ends there and occurs starts, and how often it does."""

    def __init__(self, counts: Counts, ids: Ints) -> None:
        self._finder, self._ids = counts.finder, ids
        self.starts, self.counts = np.full((2, len(ids) + 1), -1, np.int64)
        self._allowed = 10 * _BATCH + _FOR_A_TOKEN * len(ids)

    def find_all(self, firsts: Ints, lasts: Ints) -> None:
        """At every place of some texts, by halves.

        A later place's run starts no earlier, and if it starts alike it is no commoner. So where two places agree,
        all between them do, and a text that the corpus holds word for word costs a few searches.
        """
        self.find(np.hstack([firsts, lasts]), np.hstack([firsts, firsts]), np.hstack([firsts, lasts]))
        low, high = firsts, lasts
        while len(low):
            differ = (self.starts[low] != self.starts[high]) | (self.counts[low] != self.counts[high])
            low, high = (ends[differ & (high - low > 1)] for ends in (low, high))
            middle = (low + high) // 2
            self.find(middle, self.starts[low], np.minimum(self.starts[high], middle))
            low, high = np.hstack([low, middle]), np.hstack([middle, high])
        known = np.maximum.accumulate(np.arange(len(self.starts)) * (self.starts >= 0))
        self.starts, self.counts = self.starts[known], self.counts[known]

    def find(self, ends: Ints, low: Ints, high: Ints, *, whole_first: bool = False) -> None:
        """At some places, whose runs are known to start from `low` to `high`."""
        high, low = high + 1, low.copy()
        while len(ends):
            # Most runs are short, so the length doubles until one is missing.
            tried = low if whole_first else np.maximum((low + high - 1) // 2, 2 * high - ends - 4).clip(max=high - 1)
            counts, whole_first = self._count(tried, ends), False
            seen = counts > 0
            self.starts[ends[seen]], self.counts[ends[seen]] = tried[seen], counts[seen]
            low, high = np.where(seen, low, tried + 1), np.where(seen, tried, high)
            ends, low, high = (values[low < high] for values in (ends, low, high))

    def _count(self, starts: Ints, ends: Ints) -> Ints:
        lengths, counts = ends - starts, np.zeros(len(starts), np.int64)
        self._allowed -= int(lengths.sum())
        if self._allowed < 0:
            raise LunaError(
                f"{NAME} cannot score this text: it and the corpus say the same few tokens thousands of times in a "
                "row. Leave that document out."
            )
        for some in batches(lengths, _BATCH):
            runs = Runs(self._ids[ranges(starts[some], lengths[some])], running_totals(lengths[some]))
            counts[some] = self._finder.index.counts(runs)
        return np.where(lengths > 0, counts, self._finder.stream.ids.size)
