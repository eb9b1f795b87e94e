"""Hand documents to the macro `overlap`, and put their other columns back beside its answer."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.ingest.documents import numbered, slices
from luna_db.ingest.stage import Stage
from luna_db.store.session import Session

COLUMNS = ["text", "longest_match", "seen_share", "doc_id", "passage"]
_SLICE_BYTES = 8_000_000
# What the search cannot spill, as a share of the room outside DuckDB: so much in any case, and so much for each token.
_FIXED_BYTES, _TOKEN_BYTES = 50_000_000, 1200


def overlap(session: Session, tables: Iterable[pa.Table], order: int) -> DuckDBPyRelation:
    prefix = session.scratch_prefix()
    stage = Stage(prefix)
    for part in slices(numbered(tables), min(_SLICE_BYTES, session.room // 10)):
        stage.add(session, part)
    query, others = stage.beside(session, COLUMNS)
    texts, batch, found = f"{prefix}texts", f"{prefix}batch", f"{prefix}found"
    session.run(f"CREATE TEMP TABLE {texts} AS SELECT doc_id AS _luna_row, text, {others} FROM ({query})")
    for number, (start, stop) in enumerate(_batches(session, texts)):
        rows = f"FROM {texts} WHERE _luna_row > {start} AND _luna_row <= {stop}"
        session.run(f"CREATE OR REPLACE TEMP TABLE {batch} AS SELECT text {rows}")
        keep = f"INSERT INTO {found}" if number else f"CREATE TEMP TABLE {found} AS"
        session.run(f"{keep} FROM overlap(?, ?)", [batch, order])
    answer = session.relation(
        f"SELECT found.*, given.* EXCLUDE (_luna_row, text) FROM {found} AS found POSITIONAL JOIN {texts} AS given"
    )
    return session.owning([*stage.tables, texts, batch, found], answer)


def _batches(session: Session, texts: str) -> Iterable[tuple[int, int]]:
    """Ranges of rows that fit in memory. Each costs one search of the corpus."""
    sizes = session.arrays(f"SELECT coalesce(strlen(text), 0) AS size FROM {texts}")["size"]
    tokens = sizes.cumsum() // (4 if session.settings.spaced else 1)
    room = max(session.room - _FIXED_BYTES, session.room // 4)
    cuts = np.flatnonzero(np.diff(tokens * _TOKEN_BYTES // room)) + 1
    return pairwise([0, *cuts.tolist(), len(sizes)])
