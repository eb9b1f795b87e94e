"""Run a corpus of any size past the tables, a slice at a time and on every core."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyRelation

from luna_db.ingest.documents import normalised, numbered, slices, strings
from luna_db.ingest.encode import Encoded, encode
from luna_db.ingest.stage import Stage
from luna_db.model.counts import Counts
from luna_db.model.matching import Batch, Match, is_large, match, probabilities
from luna_db.model.scoring import SCORE_COLUMNS, scores
from luna_db.model.search import Ints
from luna_db.model.smoothing import Floats, Smoother
from luna_db.settings import UNKNOWN
from luna_db.store.jobs import Job, Jobs, Progress
from luna_db.store.session import Session

T = TypeVar("T")
SLICE_BYTES = 2_500_000
# What matching one token takes in memory.
_TOKEN_BYTES = 200
_SCORES = "_luna_scores"


@dataclass
class Matched:
    texts: pa.Array
    encoded: Encoded
    # The corpus's id for each of the slice's own tokens.
    ids: Ints
    batch: Batch
    # As `Batch.stretches` gives them, each with its matches. They can be read once.
    stretches: Iterator[tuple[slice, Batch, Iterator[Match]]]

    def log10_sums(self, smoothers: list[Smoother]) -> Floats:
        """A row for each smoother, with each text's log probability."""
        sums = np.zeros((len(smoothers), len(self.texts)))
        for texts, batch, matches in self.stretches:
            sums[:, texts] += list(map(batch.log10_sums, probabilities(smoothers, batch, matches)))
        return sums


@dataclass
class Stream:
    counts: Counts
    order: int
    as_documents: bool
    progress: Progress | None = None
    smoothers: int = 1

    def map(self, work: Callable[[Matched], T], tables: Iterable[pa.Table]) -> Iterator[tuple[list[pa.Table], T]]:
        """Each slice of the tables, in order, with what `work` makes of it."""
        counts, done = self.counts, 0
        types, fits = counts.vocabulary.column, counts.fits(self.order)
        token_bytes = 5 if counts.settings.spaced else 1
        # Without room for the tables, each slice costs a pass over them. So they are large, and go one at a time.
        size = counts.session.room * token_bytes // (_TOKEN_BYTES + 16 * self.smoothers)
        # With room, it still costs a pass over the vocabulary.
        size = min(size // 8, max(SLICE_BYTES, 4 * len(types))) if fits else min(size, 80 * SLICE_BYTES)

        # A slice is matched whole, unless it has a long document or unusually short tokens.
        most = max(size * 3 // (2 * token_bytes), 1)

        def jobs_for_slices() -> Iterator[Job[tuple[list[pa.Table], T]]]:
            for part in slices(tables, size, soon=counts.is_loaded(self.order)):
                texts = pa.chunked_array([chunk for table in part for chunk in table["text"].chunks]).combine_chunks()
                whole = is_large(counts, self.order, texts.nbytes // token_bytes)
                counts.levels(self.order if whole else 1)  # here, so that no two workers both load them
                yield partial(self._run, work, types, part, texts, whole, most)

        waiting = jobs_for_slices()
        # After a load, the first slice works out each table's sums. It runs here, where Ctrl-C can stop it.
        here = None if not fits else 0 if counts.is_loaded(self.order) else 1
        first = (job(counts.session) for job in islice(waiting, here))
        with Jobs(counts.session, self.progress) as jobs:
            for part, result in chain(first, jobs.in_order(waiting)):
                jobs.progress("Scoring documents", done := done + sum(map(len, part)), None)
                yield part, result

    def _run(
        self,
        work: Callable[[Matched], T],
        types: pa.Array,
        part: list[pa.Table],
        texts: pa.Array,
        whole: bool,
        most: int,
        session: Session,
    ) -> tuple[list[pa.Table], T]:
        encoded = encode(session, texts)
        ids = ids_among(types, encoded.tokens)
        batch = Batch.of(ids.take(encoded.codes), encoded.offsets, as_documents=self.as_documents)
        stretches = (
            (which, stretch, match(self.counts, stretch, self.order, whole=whole))
            for which, stretch in batch.stretches(most, self.order)
        )
        return part, work(Matched(texts, encoded, ids, batch, stretches))


def ids_among(types: pa.Array, tokens: pa.Array) -> Ints:
    """The corpus's id for each of some distinct tokens."""
    # Looking the corpus's types up among the tokens needs only a small hash table.
    codes = pc.index_in(types, tokens).fill_null(-1).to_numpy()
    ids = np.full(len(tokens) + 1, UNKNOWN, np.int32)
    ids[codes] = np.arange(1, len(codes) + 1)
    return ids[:-1]


def score_texts(stream: Stream, smoother: Smoother, texts: list[str]) -> DuckDBPyRelation:
    """Score many typed texts. Unlike documents, they are not trimmed, and none is skipped."""
    as_typed: list[pa.Array] = []

    def tables() -> Iterator[pa.Table]:
        for start in range(0, len(texts), 1000):
            typed = texts[start : start + 1000]
            normal = normalised(typed, trim=False)
            array = strings(normal, "a text")
            as_typed.append(array if normal == typed else strings(typed, "a text"))
            yield pa.table({"text": array})

    table = pa.concat_tables(figures for _, figures in stream.map(partial(_scores, smoother), tables()))
    return stream.counts.session.connection.from_arrow(table.add_column(0, "text", pa.chunked_array(as_typed)))


def score_documents(stream: Stream, smoother: Smoother, tables: Iterable[pa.Table]) -> DuckDBPyRelation:
    """Score documents, and keep their other columns. The rows wait in tables that can spill to disk."""
    session = stream.counts.session
    stage = Stage(session.scratch_prefix(), carried=[_SCORES])
    for part, found in stream.map(partial(_scores, smoother), numbered(tables)):
        starts = accumulate(map(len, part), initial=0)
        packed = found.to_struct_array()
        stage.add(
            session,
            [
                table.append_column(_SCORES, packed.slice(start, len(table)))
                for table, start in zip(part, starts, strict=False)
            ],
        )
    query, others = stage.beside(session, list(SCORE_COLUMNS))
    return session.owning(stage.tables, session.relation(f"SELECT text, {_SCORES}.*, {others} FROM ({query})"))


def _scores(smoother: Smoother, part: Matched) -> pa.Table:
    return pa.table(scores(smoother, part.batch, part.log10_sums([smoother])[0]))
