"""Keep an output file from taking the place of a database or an input."""

import gzip
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from luna_db.errors import LunaError
from luna_db.store.database import Database
from luna_db.store.format import read_habits
from luna_db.store.workspace import log_of


def check_output(database: Database, path: Path, inputs: Iterable[Path]) -> None:
    if what := _what_is_at(path, database, inputs):
        raise LunaError(f"{path} is {what}, and writing there would destroy it. Choose another name.")


def check_same_kind(path: Path, kind: str, mark: bytes) -> None:
    """An output that is an argument is easily taken for an input, so it replaces only a file of its own kind."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            start = file.read(4096)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        start = b""
    if not re.search(mark, start):
        raise LunaError(f"{path} exists and is not {kind}, so writing there would destroy it. Choose another name.")


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(14)[8:].startswith(b"DUCK") and path.stat().st_size % 4096 == 0


def _what_is_at(path: Path, database: Database, inputs: Iterable[Path]) -> str | None:
    real = path.resolve()
    if database.path and real == log_of(database.path):
        return "the database's log"
    if not path.is_file():
        return None
    if database.path and path.samefile(database.path):
        return "the database"
    if any(given.exists() and (path.samefile(given) or given.resolve() in real.parents) for given in inputs):
        return "an input"
    if is_database(path):
        return "a database"
    # Sources are stored as they were typed, perhaps in another folder, so the name alone must decide.
    # Any part of one counts, since it may be an archive.
    built_from = (
        "SELECT count(*) FROM (FROM _luna.sources UNION ALL SELECT unnest(?::VARCHAR[])) "
        "WHERE list_has_any(parse_path(source), ?)"
    )
    named = database.value(built_from, [read_habits(database.connection).sheets, [path.name, real.name]])
    return "named like an input of this corpus" if named else None
