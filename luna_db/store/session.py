"""Run queries on one connection to a corpus, with the package's macros at hand."""

from collections.abc import Mapping, Sequence
from typing import Any

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from luna_db.settings import Settings
from luna_db.store.macros import Macros

Values = Sequence[object] | Mapping[str, object] | None


class Session:
    def __init__(self, connection: DuckDBPyConnection, settings: Settings) -> None:
        self.connection = connection
        self.settings = settings
        self.macros = Macros(connection, settings)

    def run(self, query: str, values: Values = None, **tables: object) -> DuckDBPyConnection:
        """Execute a statement. Each of `tables`, Arrow or a dict of arrays, is readable by its name."""
        self._prepare(query, tables)
        return self.connection.execute(query, values)

    def arrow(self, query: str, values: Values = None, **tables: object) -> Any:
        self._prepare(query, tables)
        return self.connection.sql(query, params=values).to_arrow_table()

    def _prepare(self, query: str, tables: Mapping[str, object]) -> None:
        self.macros.provide(query)
        for name, table in tables.items():
            self.connection.register(name, table)

    def rows(self, query: str, values: Values = None, **tables: object) -> list[tuple[Any, ...]]:
        return self.run(query, values, **tables).fetchall()

    def value(self, query: str, values: Values = None) -> Any:
        return self.rows(query, values)[0][0]

    def relation(self, query: str, values: Values = None) -> DuckDBPyRelation:
        self.macros.provide(query)
        return self.connection.sql(query, params=values)

    def table(self, types: Mapping[str, str], *columns: Sequence[object]) -> DuckDBPyRelation:
        """Make a relation of answers that were worked out in Python."""
        selected = ", ".join(f'unnest(?::{kind}[]) AS "{name}"' for name, kind in types.items())
        return self.connection.sql(f"SELECT {selected}", params=[list(column) for column in columns])
