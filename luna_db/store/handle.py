"""Keep hold of a corpus while its file is replaced underneath."""

from pathlib import Path
from weakref import WeakSet

from duckdb import DuckDBPyConnection

from luna_db.errors import LunaError
from luna_db.store.database import Database
from luna_db.store.engine import Resources


class Handle:
    """Given a path in place of an open database, it opens the file when first asked."""

    def __init__(self, source: Database | Path, resources: Resources) -> None:
        self.resources = resources
        self.path = source.path if isinstance(source, Database) else source.absolute()
        self._open = source if isinstance(source, Database) else None
        # Connections to files that have since been replaced. Each lasts while a relation still reads it.
        self._superseded: WeakSet[DuckDBPyConnection] = WeakSet()
        self._closed = False

    def current(self) -> Database:
        if self._closed:
            raise LunaError("this corpus is closed. Open it again with Corpus.open.")
        if self.path and (self._open is None or self._open.replaced()):
            self._let_go()
            self._open = Database.open(self.path, self.resources)
        assert self._open is not None
        return self._open

    def for_writing(self) -> Database:
        """DuckDB lets a process write to a path only if nothing else in it reads there."""
        database = self.current()
        self._close_superseded()
        return database

    def for_replacing(self) -> Path:
        if (path := self.current().path) is None:
            raise LunaError("a corpus in memory cannot be changed. Build it with a path.")
        self._let_go()
        return path

    def close(self) -> None:
        self._closed = True
        if self._open is not None:
            self._open.close()
        self._let_go()
        self._close_superseded()

    def _let_go(self) -> None:
        if self._open is not None:
            self._superseded.add(self._open.connection)
        self._open = None

    def _close_superseded(self) -> None:
        while self._superseded:
            self._superseded.pop().close()
