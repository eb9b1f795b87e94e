"""A file's documents in their order, in parts that each fit in memory.

DuckDB unpacks up to 2,048 texts to get at one, so the parts are cut from one pass, and not each asked for.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import batches, running_totals
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import identifier

T = TypeVar("T")
Work = Callable[[slice, pa.Table, Session], T]
PART_BYTES = 8_000_000
PART_DOCUMENTS = 2**16
# A word that no run goes through, since no text has it.
_BETWEEN = "lunacolumnboundary"


def most_bytes(session: Session) -> int:
    """Comparing takes some forty times the size of the text, on each core."""
    return max(session.room // (40 * session.threads), 1)


class Shelf:
    """A document's number is its place here, from 0. A part is a slice of the numbers.

    On a shelf of `whole_rows`, the sizes count the other columns, and `whole_row` is SQL for all of a row's text.
    """

    def __init__(self, session: Session, tables: list[str], *, whole_rows: bool = False) -> None:
        self._session, self.tables, self._part_bytes = session, tables, min(PART_BYTES, most_bytes(session))
        self.rows = f"({' UNION ALL BY NAME '.join(f'FROM {table}' for table in tables)})"
        self.whole_row = _whole_row(session.relation(f"FROM {self.rows}")) if whole_rows else "text"
        found = [
            session.arrays(f"SELECT doc_id, strlen({self.whole_row}) AS size FROM {self._alone(one)}") for one in tables
        ]
        # An UPDATE can move a row to the end of its table.
        self._order = " ORDER BY doc_id" * any((np.diff(one["doc_id"]) < 0).any() for one in found)
        doc_ids, sizes = (np.concatenate([one[name] for one in found]) for name in ("doc_id", "size"))
        self.doc_ids, self.sizes = doc_ids[order := doc_ids.argsort(kind="stable")], sizes[order]

    def _alone(self, table: str) -> str:
        """The holdout lacks any column that the user has added to the documents alone."""
        return f"((FROM {self.rows} LIMIT 0) UNION ALL BY NAME FROM {table})" if self.tables[1:] else table

    def __len__(self) -> int:
        return len(self.doc_ids)

    def parts(self, columns: str | None, size: int | None = None) -> Iterator[tuple[slice, pa.Table]]:
        """Each part, with `doc_id` and some more `columns` of its rows, if any are asked for."""
        with ExitStack() as stack:
            readers = [stack.enter_context(self._reader(table, columns)) for table in self.tables] if columns else []
            waiting = [reader.schema.empty_table() for reader in readers]
            for whole in batches(self.sizes, size or self._part_bytes):
                for start in range(whole.start, whole.stop, PART_DOCUMENTS):
                    part, taken = np.s_[start : min(start + PART_DOCUMENTS, whole.stop)], []
                    for place, reader in enumerate(readers):
                        rows, waiting[place] = _up_to(self.doc_ids[part.stop - 1], waiting[place], reader)
                        taken.append(rows)
                    yield part, pa.concat_tables(taken).sort_by("doc_id") if taken[1:] else next(iter(taken), None)

    def map(
        self, jobs: Jobs, step: str, work: Work[T], columns: str | None = "text", size: int | None = None
    ) -> Iterator[tuple[slice, T]]:
        """Each part in order, with what `work` makes of it and its rows on some core."""

        def job(part: slice, rows: pa.Table, session: Session) -> tuple[slice, T]:
            return part, work(part, rows, session)

        jobs.progress(step, 0, len(self))
        for part, result in jobs.in_order(partial(job, *found) for found in self.parts(columns, size)):
            jobs.progress(step, part.stop, len(self))
            yield part, result

    @contextmanager
    def _reader(self, table: str, columns: str) -> Iterator[pa.RecordBatchReader]:
        totals, most = running_totals(self.sizes), self._part_bytes + self.sizes.max()
        at_once = next(n for n in (2048, 256, 32, 4, 1) if np.diff(totals[::n], append=totals[-1]).max() <= most)
        query = f"SELECT doc_id, {columns} FROM {self._alone(table)}{self._order}"
        with closing(self._session.sibling().connection) as own, own.sql(query).to_arrow_reader(at_once) as reader:
            yield reader


def _up_to(last: int, waiting: pa.Table, reader: pa.RecordBatchReader) -> tuple[pa.Table, pa.Table]:
    """The rows up to a `doc_id`, and those that were read beyond it."""
    found = waiting.to_batches()
    while (
        not (found and len(found[-1]) and found[-1][0][-1].as_py() >= last)
        and (batch := next(reader, None)) is not None
    ):
        found.append(batch)
    rows = pa.Table.from_batches(found, reader.schema)
    cut = int(rows[0].to_numpy().searchsorted(last, "right"))
    return rows[:cut], rows[cut:]


def _whole_row(rows: DuckDBPyRelation) -> str:
    values = [
        name if kind == "VARCHAR" else rf"regexp_replace(json(to_json({name})), '\\+[nrt]', ' ', 'g')"
        for name, kind in zip(map(identifier, rows.columns[3:]), map(str, rows.types[3:]), strict=True)
        if "VARCHAR" in kind or "JSON" in kind
    ]
    return f"concat_ws(' {_BETWEEN} ', text, {', '.join(values)})" if values else "text"
