"""Checks on what users pass."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duckdb import DuckDBPyRelation

from luna_db.errors import LunaError, require_count, require_text
from luna_db.ingest.options import ReadOptions, is_frame

if TYPE_CHECKING:
    from luna_db.ingest.reader import Reader

PathLike = str | os.PathLike[str]


def listed(texts: str | Iterable[str]) -> list[str]:
    if is_frame(texts):
        raise LunaError("expected some strings, and got a table. Pass one of its columns.")
    listed = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    return listed if set(map(type, listed)) == {str} else list(map(require_text, listed))


def limit(top: int) -> int:
    """`--top`, checked. As in the macros, 0 means every row."""
    require_count("--top", top, 0)
    return int(top)


def first_rows(rows: DuckDBPyRelation, top: int) -> DuckDBPyRelation:
    return rows.limit(top) if limit(top) else rows


def reader(inputs: Any, texts: Any, options: ReadOptions, database: Path | None = None) -> Reader:
    from luna_db.ingest.reader import Reader

    return Reader(inputs, texts, options, database)
