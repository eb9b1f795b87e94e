"""Run a corpus of any size past a model, a slice at a time, and on every core if the model allows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Generic, Protocol, TypeVar

import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import Ints, Runs
from luna_db.ingest.documents import normalised, numbered, slices, strings
from luna_db.ingest.stage import ANSWER, Stage
from luna_db.lm.model import Batch, LanguageModel, Pace, pace_of
from luna_db.lm.scoring import scores
from luna_db.store.jobs import Jobs, Progress
from luna_db.store.session import Session
from luna_db.tokens.documents import counted, encode_documents
from luna_db.tokens.encoding import Encoded
from luna_db.tokens.vocabulary import Vocabulary, ids_among


class Fed(Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...


T = TypeVar("T")
M = TypeVar("M", bound=Fed)


@dataclass
class Slice:
    tables: list[pa.Table]
    encoded: Encoded
    # The model's id for each of the slice's own tokens.
    ids: Ints
    batch: Batch

    @classmethod
    def of(cls, tables: list[pa.Table], session: Session, types: pa.Array, *, as_documents: bool) -> "Slice":
        encoded = encode_documents(session, pa.concat_tables(counted(table, session.settings) for table in tables))
        ids = ids_among(types, encoded.tokens)
        batch = Batch.of_texts(Runs(ids.take(encoded.codes), encoded.offsets), as_documents=as_documents)
        return cls(tables, encoded, ids, batch)

    @property
    def texts(self) -> pa.ChunkedArray:
        return pa.chunked_array([chunk for table in self.tables for chunk in table["text"].chunks])


# Gives a row for each text of a slice.
Answering = Callable[[Slice], pa.Table]


@dataclass
class Feed(Generic[M]):
    """Slices come in the first model's ids. If another's differ, the work stays on this thread, to cut them again."""

    models: list[M]
    as_documents: bool
    progress: Progress | None = None

    def map(self, work: Callable[[Slice], T], tables: Iterable[pa.Table]) -> Iterator[tuple[list[pa.Table], T]]:
        """Each slice of the tables, in order, with what `work` makes of it."""
        pace, vocabulary = Pace.of_all(map(pace_of, self.models)), self.models[0].vocabulary
        alone = pace.alone if all(model.vocabulary is vocabulary for model in self.models) else None
        parts = slices(tables, pace.slice_bytes, soon=alone == 0)
        waiting = (partial(self._run, work, vocabulary.column, part) for part in parts)
        # Those that go alone run here, where Ctrl-C can stop them.
        first, done = (job(vocabulary.session) for job in islice(waiting, alone)), 0
        with Jobs(vocabulary.session, self.progress) as jobs:
            for part, result in chain(first, jobs.in_order(waiting)):
                jobs.progress("Scoring documents", done := done + sum(map(len, part)), None)
                yield part, result

    def _run(
        self, work: Callable[[Slice], T], types: pa.Array, part: list[pa.Table], session: Session
    ) -> tuple[list[pa.Table], T]:
        return part, work(Slice.of(part, session, types, as_documents=self.as_documents))

    def beside_texts(self, session: Session, work: Answering, texts: list[str]) -> DuckDBPyRelation:
        """Typed texts, each with its row of `work`. Unlike documents, they are not trimmed, and none is skipped."""
        as_typed: list[pa.Array] = []

        def tables() -> Iterator[pa.Table]:
            for start in range(0, len(texts), 1000):
                typed = texts[start : start + 1000]
                normal = normalised(typed, trim=False)
                array = strings(normal, "a text")
                as_typed.append(array if normal == typed else strings(typed, "a text"))
                yield pa.table({"text": array})

        table = pa.concat_tables(figures for _, figures in self.map(work, tables()))
        return session.connection.from_arrow(table.add_column(0, "text", pa.chunked_array(as_typed)))

    def beside_documents(
        self, session: Session, work: Answering, columns: Iterable[str], tables: Iterable[pa.Table]
    ) -> DuckDBPyRelation:
        """The same for documents, which keep their other columns. The rows wait in tables that can spill to disk."""
        stage = Stage(session.scratch_prefix(), carried=[ANSWER])
        for part, found in self.map(work, numbered(tables)):
            stage.add_answered(session, part, found)
        query, others = stage.beside(session, list(columns))
        return session.owning(stage.tables, session.relation(f"SELECT text, {ANSWER}.*, {others} FROM ({query})"))


def scorer(model: LanguageModel) -> Answering:
    return lambda part: pa.table(scores(model, part.batch))
