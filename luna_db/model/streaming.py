"""Run a corpus of any size past the tables, a slice at a time and on every core."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import TypeVar

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.ingest.columns import distinct_names
from luna_db.ingest.documents import normalised, numbered, slices, strings
from luna_db.ingest.encode import Encoded, encode
from luna_db.ingest.stage import Stage
from luna_db.model.counts import Counts
from luna_db.model.levels import Ints
from luna_db.model.matching import Batch, Match, is_large, match
from luna_db.model.scoring import SCORE_COLUMNS, scores
from luna_db.model.smoothing import Smoother
from luna_db.store.jobs import Job, Jobs, Progress
from luna_db.store.session import Session
from luna_db.store.statements import identifier

T = TypeVar("T")
SLICE_BYTES = 2_500_000
_SCORES = "_luna_scores"


@dataclass
class Matched:
    texts: pa.Array
    encoded: Encoded
    # The corpus's id for each of the slice's own tokens.
    ids: Ints
    batch: Batch
    matches: list[Match]


@dataclass
class Stream:
    counts: Counts
    order: int
    as_documents: bool
    progress: Progress | None = None

    def map(self, work: Callable[[Matched], T], tables: Iterable[pa.Table]) -> Iterator[tuple[list[pa.Table], T]]:
        """Each slice of the tables, in order, with what `work` makes of it."""
        counts, done = self.counts, 0

        def jobs_for_slices() -> Iterator[Job[tuple[list[pa.Table], T]]]:
            for part in slices(tables, SLICE_BYTES):
                texts = pa.chunked_array([chunk for table in part for chunk in table["text"].chunks]).combine_chunks()
                whole = is_large(counts, self.order, texts.nbytes // (5 if counts.settings.spaced else 1))
                # Workers must find these in memory, because the corpus's connection is this thread's.
                counts.levels(self.order if whole else 1)
                counts.vocabulary.load()
                yield partial(self._run, work, part, texts, whole)

        with Jobs(counts.session, self.progress) as jobs:
            for part, result in jobs.in_order(jobs_for_slices()):
                jobs.progress("Scoring documents", done := done + sum(map(len, part)), None)
                yield part, result

    def _run(
        self, work: Callable[[Matched], T], part: list[pa.Table], texts: pa.Array, whole: bool, session: Session
    ) -> tuple[list[pa.Table], T]:
        encoded = encode(session, texts)
        ids = np.array(self.counts.vocabulary.ids(encoded.tokens.to_pylist()), np.int32)
        batch = Batch.of(ids.take(encoded.codes), encoded.offsets, as_documents=self.as_documents)
        return part, work(Matched(texts, encoded, ids, batch, match(self.counts, batch, self.order, whole=whole)))


def score_texts(stream: Stream, smoother: Smoother, texts: list[str]) -> DuckDBPyRelation:
    """Score many typed texts. Unlike documents, they are not trimmed, and none is skipped."""
    groups = [texts[start : start + 2000] for start in range(0, len(texts), 2000)]
    normal = (pa.table({"text": strings(normalised(group, trim=False), "a text")}) for group in groups)
    found = stream.map(partial(_scores, smoother), normal)
    table = pa.concat_tables(figures for _, figures in found)
    typed = pa.chunked_array(strings(group, "a text") for group in groups)
    return stream.counts.session.connection.from_arrow(table.add_column(0, "text", typed))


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
    query, types = stage.union(session)
    names = distinct_names(enumerate(types), {}, reserved=list(SCORE_COLUMNS))
    others = "".join(f", {identifier(old)} AS {identifier(new)}" for old, new in zip(types, names, strict=True))
    return session.relation_over(stage.tables, f"SELECT text, {_SCORES}.*, source{others} FROM ({query})")


def _scores(smoother: Smoother, part: Matched) -> pa.Table:
    return pa.table(scores(smoother, part.batch, part.matches))
