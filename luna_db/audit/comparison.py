"""Lay a batch of texts beside each part of the corpus in turn: as words, or exactly as the file's own tokens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa

from luna_db.arrays import Ints, ranges, running_totals
from luna_db.audit.shared_runs import SharedRuns
from luna_db.audit.shelf import PART_BYTES, Shelf, Work, most_bytes
from luna_db.index.finder import Finder
from luna_db.ingest.documents import slices
from luna_db.store.jobs import Jobs, Progress
from luna_db.store.session import Session
from luna_db.tokens.encoding import Encoded
from luna_db.tokens.vocabulary import ids_among
from luna_db.tokens.words import Words, word_session

T = TypeVar("T")
_BATCH_BYTES = 64_000_000
# Where each character is a word, runs must be this many times as long to mean as much.
_UNSPACED = 3


@dataclass(frozen=True)
class Texts:
    """A place is one in `ids`, where a 0 follows each text."""

    tables: list[pa.Table]
    strings: pa.Array
    encoded: Encoded
    # What each text's run lengths are multiplied by.
    scale: Ints

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def ids(self) -> Ints:
        return np.insert(self.encoded.codes.astype(np.int32) + 1, self.encoded.offsets[1:], 0)

    @cached_property
    def starts(self) -> Ints:
        return running_totals(self.encoded.lengths + 1)

    @cached_property
    def owners(self) -> Ints:
        """The text of each place."""
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.starts))

    def windows(self, lengths: Ints) -> dict[int, Ints]:
        """Given a length for each text, or 0 to skip it: by length, the places at which such a run fits."""
        fitting = (self.encoded.lengths - lengths + 1).clip(0) * (lengths > 0)
        return {
            length: ranges(self.starts[:-1], fitting * (lengths == length))
            for length in np.unique(lengths[fitting > 0]).tolist()
        }


@dataclass(frozen=True)
class Beside:
    """One part of the corpus, beside the texts."""

    shared: SharedRuns
    # Where each of the part's documents starts, and the number of the first.
    starts: Ints
    first: int

    def holders(self, places: Ints) -> Ints:
        return self.starts.searchsorted(places, "right") + (self.first - 1)


@dataclass(frozen=True)
class Comparison:
    """With a `finder`, the file's stored tokens are compared, and otherwise words."""

    session: Session
    jobs: Jobs
    shelf: Shelf
    finder: Finder | None

    @classmethod
    @contextmanager
    def of(
        cls, session: Session, shelf: Shelf, progress: Progress | None, finder: Finder | None = None
    ) -> Iterator["Comparison"]:
        with closing((words := word_session(session)).connection), Jobs(words, progress) as jobs:
            yield cls(words, jobs, shelf, finder)

    def _fitting(self, size: int) -> int:
        """As many bytes as have the tokens of so many bytes of words, if there is room."""
        token_bytes = self.finder.stream.session.settings.rule.token_bytes if self.finder else 5
        return max(min(size, most_bytes(self.session)) * token_bytes // 5, 1)

    def batches(self, tables: Iterable[pa.Table]) -> Iterator[Texts]:
        """Each costs one pass over the corpus."""
        for some in slices(tables, self._fitting(_BATCH_BYTES), soon=False):
            strings = pa.concat_arrays([chunk for table in some for chunk in table["text"].chunks])
            if self.finder:
                yield Texts(some, strings, self.finder.vocabulary.tokenizer.encode(strings), np.ones(len(strings), int))
            else:
                encoded = (words := Words(self.session)).encode(strings)
                yield Texts(some, strings, encoded, np.where(words.unspaced(encoded), _UNSPACED, 1))

    def spelled(self, texts: Texts, places: Ints, lengths: Ints) -> list[str | None]:
        """A run of each text, as it spells it, or None where the length is 0."""
        cutter = self.finder.vocabulary.tokenizer if self.finder else Words(self.session)
        strings, encoded, firsts = (
            texts.strings.to_pylist(),
            texts.encoded,
            (places - np.arange(len(texts)))[lengths > 0],
        )
        spans = cutter.places(
            strings, encoded.tokens.to_pylist(), encoded.codes, firsts, firsts + lengths[lengths > 0] - 1
        )
        found = map("".join(strings).__getitem__, map(slice, *spans))
        return [next(found) if length else None for length in lengths.tolist()]

    def map(self, texts: Texts, step: str, work: Callable[[Beside], T], least: Ints) -> Iterator[T]:
        """`least` is the shortest run of each text that `work` asks about, or 0 for none. It may rise meanwhile."""
        ours, read = texts.ids, self._stored(self.finder, texts) if self.finder else self._words(texts)

        def compare(part: slice, rows: pa.Table, session: Session) -> T:
            theirs, starts = read(part, rows, session)
            return work(
                Beside(
                    SharedRuns(ours, theirs, least.clip(max=8).astype(np.int8).take(texts.owners)), starts, part.start
                )
            )

        # A part also costs the size of the texts, so it is no smaller than they are.
        size = max(self._fitting(PART_BYTES), min(texts.strings.nbytes, self._fitting(_BATCH_BYTES)))
        columns = None if self.finder else self.shelf.whole_row
        return (found for _, found in self.shelf.map(self.jobs, step, compare, columns, size))

    def _words(self, texts: Texts) -> Work[tuple[Ints, Ints]]:
        def read(part: slice, rows: pa.Table, session: Session) -> tuple[Ints, Ints]:
            words = Words(session).encode(rows[1].combine_chunks())
            ids = ids_among(texts.encoded.tokens, words.tokens).clip(0).take(words.codes)
            return np.insert(ids, words.offsets[1:], 0), running_totals(words.lengths + 1)

        return read

    def _stored(self, finder: Finder, texts: Texts) -> Work[tuple[Ints, Ints]]:
        starts, ours = np.append(finder.stream.documents.starts, finder.stream.ids.size), texts.encoded.tokens
        renumbered = np.insert(ids_among(ours, finder.vocabulary.column).clip(0), 0, 0)

        def read(part: slice, rows: pa.Table, session: Session) -> tuple[Ints, Ints]:
            span = [int(starts[part.start]), int(starts[part.stop])]
            ids = session.arrays("SELECT id FROM _luna.positions WHERE rowid >= ? AND rowid < ?", span)["id"]
            return np.pad(renumbered.take(ids), (0, 1)), starts[part] - span[0]

        return read
