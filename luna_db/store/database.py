"""One open corpus: a file attached read-only, so that readers run side by side, or a database in memory."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation, StatementType

from luna_db.errors import LunaError
from luna_db.settings import FILE, Settings
from luna_db.store import engine, guarding
from luna_db.store.engine import CATALOG, Resources
from luna_db.store.format import read_habits, read_settings
from luna_db.store.permissions import fingerprint, only_reads
from luna_db.store.session import Session, Values
from luna_db.store.text_order import TextOrder
from luna_db.store.workspace import write_lock


class Database(Session):
    def __init__(self, connection: DuckDBPyConnection, settings: Settings, scratch: Path) -> None:
        super().__init__(connection, settings)
        self.scratch = scratch
        self._remove_scratch = weakref.finalize(connection, shutil.rmtree, scratch, ignore_errors=True)
        self.path: Path | None = None
        self._identity: tuple[int, int] | None = None
        # Whether the engine is the one behind the user's own connection, which can write.
        self._borrowed = self._guarded = False
        self.text_order = TextOrder(self)

    @classmethod
    def in_memory(cls, settings: Settings, resources: Resources, scratch: Path) -> Self:
        connection = engine.connect(scratch, resources)
        engine.create(connection, None)
        return cls(connection, settings, scratch)

    @classmethod
    def open(cls, path: Path, resources: Resources) -> Self:
        scratch = Path(tempfile.mkdtemp(prefix="luna-"))
        connection = engine.connect(scratch, resources)
        identity, borrowed = _identity(path), False
        try:
            try:
                engine.attach(connection, path)
                connection.execute(f"USE {CATALOG}")
            except duckdb.ResourceInUseException:
                if resources.guarded:
                    raise LunaError(f"{path} is open for writing in this process. Close it there first.") from None
                connection.close()
                connection, borrowed = _borrow(path), True
            if resources.guarded:
                guarding.lock(connection)
            database = cls(connection, read_settings(connection, path), scratch)
        except BaseException:
            connection.close()
            shutil.rmtree(scratch)
            raise
        database.path, database._identity, database._borrowed = path.absolute(), identity, borrowed
        database._guarded = resources.guarded
        return database

    def replaced(self) -> bool:
        """Whether a newer file now has this one's name."""
        return self.path is not None and _identity(self.path) not in (None, self._identity)

    def held_out(self) -> Iterator[Any] | None:
        """Arrow tables of the holdout's texts, or None if there are none."""
        if not self.value("SELECT holdout_documents FROM _luna.settings"):
            return None
        return self.texts(
            f"{self.settings.counted_columns}, {read_habits(self.connection).file_column} AS {FILE}", "holdout"
        )

    def close(self) -> None:
        self.connection.close()
        self._remove_scratch()

    def read(self, query: str, values: Values) -> DuckDBPyRelation:
        """Run a user's SQL, which may not change the database or any other file."""
        for part in self._statements(query):
            if not (only_reads(part) or self._guarded):
                raise LunaError("this statement writes, and SQL is read-only by default. Allow it with --write.")
        self.macros.provide_for_user(query)
        if self._guarded:
            guarding.require_harmless(self.connection, query)
        if self.path is not None and not self._borrowed:
            return self._answer(query, values)
        # Here the engine could write, so the transaction must forbid it.
        self.run("BEGIN TRANSACTION READ ONLY")
        try:
            return self._answer(query, values)
        finally:
            self.run("COMMIT")

    def write(self, query: str, values: Values) -> DuckDBPyRelation:
        if any(part.type == StatementType.TRANSACTION for part in self._statements(query)):
            raise LunaError("the whole query already runs as one transaction. Leave out BEGIN and COMMIT.")
        if self.path is None or self._borrowed:
            return self._transaction(query, values)
        with write_lock(self.path):
            try:
                self._reattach(self.path, write=True)
                return self._transaction(query, values)
            except duckdb.ResourceInUseException as error:
                raise LunaError(f"{self.path} is also open elsewhere in this process. Close it there first.") from error
            finally:
                self._reattach(self.path, write=False)

    def _reattach(self, path: Path, *, write: bool) -> None:
        self.run(f"USE memory; DETACH DATABASE IF EXISTS {CATALOG}")
        engine.attach(self.connection, path, write=write)
        self.run(f"USE {CATALOG}")

    def _transaction(self, query: str, values: Values) -> DuckDBPyRelation:
        self.macros.provide_for_user(query)
        catalog, schemas = self.rows("SELECT current_database(), current_schemas(false)")[0]
        derived = "_luna" in query.lower() or "_luna" in schemas
        before = fingerprint(self, catalog, derived=derived)
        self.run("BEGIN")
        try:
            answer = self._answer(query, values).materialize()
            if fingerprint(self, catalog, derived=derived) != before:
                raise LunaError(
                    "this would change the documents or the schema _luna, and leave the counts wrong, so nothing "
                    "was written. Use luna add or luna remove."
                )
        except BaseException:
            self.run("ROLLBACK")
            raise
        self.run("COMMIT")
        self.text_order = TextOrder(self)
        return answer

    def _statements(self, query: str) -> list[duckdb.Statement]:
        statements = self.connection.extract_statements(query)
        if not statements:
            raise LunaError('the query is empty. Give one, such as "FROM bigrams LIMIT 5".')
        return statements

    def _answer(self, query: str, values: Values) -> DuckDBPyRelation:
        with self.text_order.checked(*(part.query for part in self._statements(query))):
            answer: DuckDBPyRelation | None = self.connection.sql(query, params=values)
        return self.connection.sql("SELECT true AS success WHERE false") if answer is None else answer


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _borrow(path: Path) -> DuckDBPyConnection:
    """Join the engine that already has the file open for writing in this process."""
    try:
        return duckdb.connect(str(path.resolve()))
    except duckdb.Error as error:
        raise LunaError(
            f"{path} is open for writing elsewhere in this process. Open it there with read_only=True, "
            "or with no other settings."
        ) from error
