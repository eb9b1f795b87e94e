"""Start DuckDB with safe settings, and attach files to it.

Every connection starts in memory and attaches the file: that sees a replaced file at once,
and leaves the `memory` catalog free for scratch tables.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from luna_db.errors import LunaError, require_count
from luna_db.store.failures import why_not_open
from luna_db.store.statements import identifier

CATALOG = "_luna_file"
LOCKS_BLOCK_RENAMING = os.name == "nt"

_BYTES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
# The rest is for Python, numpy and Arrow, which DuckDB does not count.
_DUCKDB_SHARE = 0.6
_LEAST_MEMORY = 200 * 10**6
# Every thread holds buffers of its own, so there is at most one for each such share of the limit.
_THREAD_MEMORY = 100 * 10**6


@dataclass(frozen=True)
class Resources:
    """How much of the machine a job may take. None means what the machine or container has."""

    memory: str | None = None
    threads: int | None = None
    # Whether it may do nothing but read its file.
    guarded: bool = False

    def __post_init__(self) -> None:
        self.config()

    def config(self) -> dict[str, str]:
        config = {}
        if self.memory is not None:
            config["memory_limit"] = f"{int(parse_size(self.memory) * _DUCKDB_SHARE)}B"
        if self.threads is not None:
            require_count("--threads", self.threads, 1, 1024)
            config["threads"] = str(self.threads)
        return config


def parse_size(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", str(text).strip().lower())
    if not match or (size := float(match[1]) * _BYTES[match[2]]) < _LEAST_MEMORY:
        raise LunaError(f"--memory cannot be {text!r}. Give a size of 200MB or more, such as 2GB.")
    return size


def connect(spill: Path, resources: Resources | None = None) -> DuckDBPyConnection:
    """Start an engine. It makes the folder `spill` only if it runs short of memory."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": "false",
            "autoload_known_extensions": "false",
            "python_enable_replacements": "false",
            "preserve_insertion_order": "true",
            "temp_directory": str(spill),
            **(resources or Resources()).config(),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    if resources is None or resources.memory is None:
        # DuckDB has set itself 80% of the machine or the container.
        connection.execute(f"SET memory_limit = '{int(_memory_limit(connection) * _DUCKDB_SHARE)}B'")
    affordable = max(round(_memory_limit(connection) / _DUCKDB_SHARE / _THREAD_MEMORY), 1)
    if affordable < connection.execute("SELECT current_setting('threads')").fetchall()[0][0]:
        connection.execute(f"SET threads = {affordable}")
    return connection


def room_for_arrays(connection: DuckDBPyConnection) -> int:
    """How many bytes a job may hold outside DuckDB."""
    return int(_memory_limit(connection) * (1 - _DUCKDB_SHARE) / _DUCKDB_SHARE)


def _memory_limit(connection: DuckDBPyConnection) -> float:
    number, _, unit = connection.execute("SELECT current_setting('memory_limit')").fetchall()[0][0].partition(" ")
    return float(number) * 1024.0 ** "BKMGTP".index(unit[0].upper()) if unit else 2.0**60


def attach(connection: DuckDBPyConnection, path: Path, name: str = CATALOG, *, write: bool = False) -> None:
    """Attach a file that exists. Raises `ResourceInUseException` if this process has it in another mode."""
    if not path.is_file():
        if path.is_dir():
            raise LunaError(f"{path} is a folder, not a database. Name the database first.")
        raise LunaError(f"{path} does not exist. Make it with: luna build {path} INPUT")
    mode = "READ_WRITE" if write else "READ_ONLY"
    try:
        connection.execute(f"ATTACH ? AS {identifier(name)} (TYPE duckdb, {mode})", [str(path.resolve())])
    except duckdb.ResourceInUseException:
        raise
    except duckdb.Error as error:
        raise why_not_open(path, error) from error


def create(connection: DuckDBPyConnection, path: Path | None) -> None:
    """Attach and use a new database that DuckDB 1.4 can open; with no path, one in memory."""
    if path is None:
        connection.execute(f"ATTACH ':memory:' AS {CATALOG}")
    else:
        # A draft needs no log: one that is not finished is thrown away.
        options = "TYPE duckdb, STORAGE_VERSION 'v1.4.0', RECOVERY_MODE no_wal_writes"
        connection.execute(f"ATTACH ? AS {CATALOG} ({options})", [str(path)])
    connection.execute(f"USE {CATALOG}")
