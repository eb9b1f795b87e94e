"""Hand documents to the macro `overlap`, and put their other columns back beside its answer."""

from collections.abc import Iterable

import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.ingest.documents import numbered, slices
from luna_db.ingest.stage import Stage
from luna_db.store.session import Session

COLUMNS = ["text", "longest_match", "seen_share", "doc_id", "passage"]
_SLICE_BYTES = 8_000_000


def overlap(session: Session, tables: Iterable[pa.Table], order: int) -> DuckDBPyRelation:
    prefix = session.scratch_prefix()
    stage = Stage(prefix)
    for part in slices(numbered(tables), _SLICE_BYTES):
        stage.add(session, part)
    query, others = stage.beside(session, COLUMNS)
    texts, found = f"{prefix}texts", f"{prefix}found"
    session.run(f"CREATE TEMP TABLE {texts} AS SELECT text, {others} FROM ({query})")
    session.run(f"CREATE TEMP TABLE {found} AS FROM overlap(?, ?)", [texts, order])
    answer = session.relation(
        f"SELECT found.*, given.* EXCLUDE (text) FROM {found} AS found POSITIONAL JOIN {texts} AS given"
    )
    return session.owning([*stage.tables, texts, found], answer)
