"""The model of an ARPA file: the longest listed n-gram's probability, times the weights of the contexts tried in vain.

An n-gram's key is a hash of its context plus its last word's code, so in a sorted table a context's row is one range.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from luna_db.arrays import Floats, Ints, running_totals
from luna_db.lm.folding import every_id
from luna_db.lm.model import Batch, Pace, Row
from luna_db.lm.ngram.matching import depths
from luna_db.lm.ngram.search import MISSING, find
from luna_db.settings import BOUNDARY
from luna_db.tokens.vocabulary import Vocabulary

Context = tuple[int, ...]


def hashed(keys: Ints) -> Ints:
    """SplitMix64's finaliser, in 62 bits, so that adding a code cannot overflow."""
    bits = keys.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    bits >>= np.uint64(2)
    return bits.view(np.int64)


def keys_of(codes: Ints) -> Ints:
    """Of a matrix with an n-gram in each row. A word's key is its code."""
    keys = codes[:, 0].astype(np.int64)
    for column in codes.T[1:]:
        keys = hashed(keys) + column
    return keys


@dataclass
class Table:
    """One order's n-grams by key, with base 10 logarithms."""

    keys: Ints
    logs: Ints
    backoffs: Ints

    @classmethod
    def sorted(cls, keys: Ints, logs: Ints, backoffs: Ints) -> Self:
        order = keys.argsort()
        return cls(keys.take(order), logs.take(order), backoffs.take(order))

    @cached_property
    def _buckets(self) -> tuple[int, Ints]:
        """Hashes are spread evenly, so their first bits lead to a few cells."""
        shift = 62 - (len(self.keys) // 8).bit_length()
        return shift, running_totals(np.bincount(self.keys >> shift, minlength=(2**62 >> shift) + 1))

    def cells(self, keys: Ints) -> Ints:
        if len(keys) < len(self.keys) // 1000 + 10:
            cells = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
            return np.where(self.keys[cells] == keys, cells, MISSING)
        shift, starts = self._buckets
        return find(self.keys, starts, keys >> shift, keys)


class ArpaModel:
    """A word's code is its id. After the types come "unknown" and the start. Its state is the last few codes."""

    normalised = True

    def __init__(self, name: str, vocabulary: Vocabulary, tables: list[Table]) -> None:
        self.name, self.vocabulary, self.order = name, vocabulary, len(tables)
        self._words, *self._tables = tables
        self._ids, self._start = every_id(vocabulary.size), vocabulary.size + 2

    def pace(self) -> Pace:
        return Pace(alone=1)

    def log_probs(self, texts: Batch) -> Floats:
        _, logs, passed = self._matches(texts)
        return logs + passed

    def reasons(self, texts: Batch) -> tuple[Ints, Ints, Ints, Floats]:
        lengths, _, passed = self._matches(texts)
        no_counts = np.ma.masked_array(lengths, True)
        return lengths, no_counts, no_counts, 10**passed

    def _matches(self, texts: Batch) -> tuple[Ints, Floats, Floats]:
        """For each id: the length of the longest listed n-gram that ends there, its logarithm, and the backoffs'."""
        codes, reach = texts.ids.astype(np.int64) % self._start, depths(texts)
        if texts.as_documents:
            codes[texts.offsets[:-1]] = self._start
        keys, lengths, passed = codes, np.ones(len(codes), np.int64), np.zeros(len(codes))
        logs, backoffs = self._words.logs.take(codes).astype(np.float64), self._words.backoffs.take(codes)
        for n, table in enumerate(self._tables, 2):
            keys = hashed(np.roll(keys, 1)) + codes
            passed += np.where(reach >= n, np.roll(backoffs, 1), 0)
            cells, backoffs = table.cells(keys), np.zeros_like(backoffs)
            seen = np.flatnonzero((cells != MISSING) & (reach >= n))
            cells = cells.take(seen)
            lengths[seen], passed[seen] = n, 0
            logs[seen], backoffs[seen] = table.logs.take(cells), table.backoffs.take(cells)
        return lengths, logs, passed

    def start(self, prompt: list[int]) -> Context:
        codes = [self._start if token == BOUNDARY else token % self._start for token in prompt]
        return tuple(codes[max(len(codes) - self.order + 1, 0) :])

    def step(self, state: Context, token: int) -> Context:
        return (*state, token % self._start)[len(state) == self.order - 1 :]

    @cached_property
    def _unigrams(self) -> Floats:
        return np.asarray(10 ** self._words.logs.astype(np.float64))

    def distribution(self, state: Context) -> Row:
        row = self._unigrams.copy()
        for n, (shorter, table) in enumerate(
            zip([self._words, *self._tables], self._tables[: len(state)], strict=False), 1
        ):
            key = keys_of(np.array([state[-n:]]))
            if (cell := (shorter.cells(key) if n > 1 else key)[0]) != MISSING:
                row *= 10 ** float(shorter.backoffs[cell])
            first = hashed(key)[0]
            cells = slice(*table.keys.searchsorted([first, first + len(row)]))
            row[table.keys[cells] - first] = 10 ** table.logs[cells].astype(np.float64)
        return Row(self._ids, row[:-1])
