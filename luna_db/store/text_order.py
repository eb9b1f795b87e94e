"""Refuse a user's SQL where it would order dates or numbers by their letters."""

import re
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import duckdb

from luna_db.errors import LunaError
from luna_db.store.doubts import Doubt, doubt
from luna_db.store.failures import explain
from luna_db.store.format import read_habits
from luna_db.store.orderings import orderings
from luna_db.store.session import Session


class TextOrder:
    """It remembers what it has found, so it lasts only until the documents change."""

    def __init__(self, session: Session) -> None:
        self._session = weakref.proxy(session)  # a cycle would keep a replaced file open
        self._doubts: dict[str, Doubt | None] = {}

    @cached_property
    def _unsettled(self) -> list[str]:
        """The inputs' own columns of text, but for those that the user has called text."""
        if self._session.settings.counts_only:
            return []
        documents = self._session.relation("FROM documents")
        texts = [name for name, kind in zip(documents.columns, documents.types, strict=True) if str(kind) == "VARCHAR"]
        habits = read_habits(self._session.connection)
        return [
            name
            for name in texts
            if name not in ("text", habits.file_column) and habits.spellings.get(name.lower()) != "text"
        ]

    def doubt(self, column: str) -> Doubt | None:
        if column not in self._doubts:
            self._doubts[column] = doubt(self._session, column) if column in self._unsettled else None
        return self._doubts[column]

    def misleading(self, column: str, constant: str | None = None) -> Doubt | None:
        """The doubt, if sorting by the column, or comparing it with a constant, would give the wrong order."""
        found = self.doubt(column)
        sound = found and found.pattern and (constant is None or re.fullmatch(found.pattern, constant))
        return None if sound else found

    def require_order(self, column: str, constant: str | None = None) -> None:
        if found := self.misleading(column, constant):
            raise LunaError(f"the order of {column} would mislead: {found}")

    @contextmanager
    def checked(self, *statements: str) -> Iterator[None]:
        """Check some statements. If DuckDB then finds the types at odds, add the likely cause to its words."""
        for statement in statements if self._unsettled else ():
            for column, constant in orderings(self._session, statement):
                self.require_order(column, constant)
        try:
            yield
        except (duckdb.BinderException, duckdb.ConversionException) as error:
            named = [name for name in self._unsettled if name.lower() in " ".join(statements).lower()]
            if re.search("VARCHAR|convert string", str(error)) and (
                found := next(filter(None, map(self.doubt, named)), None)
            ):
                raise LunaError(f"{found} DuckDB says: {explain(error)}") from error
            raise
