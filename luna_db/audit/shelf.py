"""A file's documents in their order, in parts that each fit in memory and can be read on any connection."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from luna_db.arrays import batches
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session

T = TypeVar("T")
PART_BYTES = 8_000_000
PART_DOCUMENTS = 2**16


def most_bytes(session: Session) -> int:
    """Comparing takes some forty times the size of the text, on each core."""
    return max(session.room // (40 * session.threads), 1)


class Shelf:
    """A document's number is its place here, from 0. A part is a slice of the numbers."""

    def __init__(self, session: Session, tables: list[str]) -> None:
        self.tables = tables
        self.rows = f"({' UNION ALL BY NAME '.join(f'FROM {table}' for table in tables)})"
        sizes = session.arrays(f"SELECT doc_id, strlen(text) AS size FROM {self.rows} ORDER BY doc_id")
        self.doc_ids, self.sizes = sizes.values()

    def __len__(self) -> int:
        return len(self.doc_ids)

    def among(self, part: slice) -> str:
        """A test that lets DuckDB skip to a part."""
        return f"doc_id BETWEEN {self.doc_ids[part.start]} AND {self.doc_ids[part.stop - 1]}"

    def texts(self, session: Session, part: slice) -> pa.Array:
        order = " ORDER BY doc_id" * (len(self.tables) > 1)
        return session.arrow(f"SELECT text FROM {self.rows} WHERE {self.among(part)}{order}")["text"].combine_chunks()

    def parts(self, size: int) -> list[slice]:
        return [
            np.s_[start : min(start + PART_DOCUMENTS, part.stop)]
            for part in batches(self.sizes, size)
            for start in range(part.start, part.stop, PART_DOCUMENTS)
        ]

    def map(self, jobs: Jobs, step: str, work: Callable[[slice, Session], T], size: int) -> Iterator[tuple[slice, T]]:
        """Each part in order, with what `work` makes of it on some core."""
        parts = self.parts(size)
        jobs.progress(step, 0, len(self))
        for part, result in zip(parts, jobs.in_order(partial(work, part) for part in parts), strict=True):
            jobs.progress(step, part.stop, len(self))
            yield part, result
