"""A file's documents in their order, in parts that each fit in memory and can be read on any connection."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import batches
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import identifier

T = TypeVar("T")
PART_BYTES = 8_000_000
PART_DOCUMENTS = 2**16
# A word that no run goes through, since no text has it.
_BETWEEN = "lunacolumnboundary"


def most_bytes(session: Session) -> int:
    """Comparing takes some forty times the size of the text, on each core."""
    return max(session.room // (40 * session.threads), 1)


class Shelf:
    """A document's number is its place here, from 0. A part is a slice of the numbers.

    Only a shelf of `whole_rows` weighs the other columns, and can read their text.
    """

    def __init__(self, session: Session, tables: list[str], *, whole_rows: bool = False) -> None:
        self.tables, self._part_bytes = tables, min(PART_BYTES, most_bytes(session))
        self.rows = f"({' UNION ALL BY NAME '.join(f'FROM {table}' for table in tables)})"
        self._whole_row = _whole_row(session.relation(f"FROM {self.rows}")) if whole_rows else "text"
        sizes = session.arrays(f"SELECT doc_id, strlen({self._whole_row}) AS size FROM {self.rows} ORDER BY doc_id")
        self.doc_ids, self.sizes = sizes.values()

    def __len__(self) -> int:
        return len(self.doc_ids)

    def among(self, part: slice) -> str:
        """A test that lets DuckDB skip to a part."""
        return f"doc_id BETWEEN {self.doc_ids[part.start]} AND {self.doc_ids[part.stop - 1]}"

    def texts(self, session: Session, part: slice, *, whole_rows: bool = False) -> pa.Array:
        """With `whole_rows`, each is followed by whatever text its other columns have."""
        text = self._whole_row if whole_rows else "text"
        order = " ORDER BY doc_id" * (len(self.tables) > 1)
        return session.arrow(f"SELECT {text} FROM {self.rows} WHERE {self.among(part)}{order}")[0].combine_chunks()

    def parts(self, size: int | None = None) -> list[slice]:
        return [
            np.s_[start : min(start + PART_DOCUMENTS, part.stop)]
            for part in batches(self.sizes, size or self._part_bytes)
            for start in range(part.start, part.stop, PART_DOCUMENTS)
        ]

    def map(
        self, jobs: Jobs, step: str, work: Callable[[slice, Session], T], size: int | None = None
    ) -> Iterator[tuple[slice, T]]:
        """Each part in order, with what `work` makes of it on some core."""
        parts = self.parts(size)
        jobs.progress(step, 0, len(self))
        for part, result in zip(parts, jobs.in_order(partial(work, part) for part in parts), strict=True):
            jobs.progress(step, part.stop, len(self))
            yield part, result


def _whole_row(rows: DuckDBPyRelation) -> str:
    values = [
        name if kind == "VARCHAR" else rf"regexp_replace(json(to_json({name})), '\\+[nrt]', ' ', 'g')"
        for name, kind in zip(map(identifier, rows.columns[3:]), map(str, rows.types[3:]), strict=True)
        if "VARCHAR" in kind or "JSON" in kind
    ]
    return f"concat_ws(' {_BETWEEN} ', text, {', '.join(values)})" if values else "text"
