"""Run queries on one connection to a corpus, with the package's macros at hand."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from luna_db.settings import Settings
from luna_db.store.engine import room_for_arrays
from luna_db.store.macros import Macros
from luna_db.store.statements import identifier

# Binding a list costs microseconds a value, and importing Arrow a tenth of a second.
_FEW_ROWS = 5_000
Values = Sequence[object] | Mapping[str, object] | None
# Every connection in use, so that a signal can interrupt them.
CONNECTIONS: weakref.WeakValueDictionary[int, DuckDBPyConnection] = weakref.WeakValueDictionary()


class Totals(NamedTuple):
    documents: int
    tokens: int
    types: int
    # The rows of each order's table.
    cells: list[int]


class Session:
    def __init__(self, connection: DuckDBPyConnection, settings: Settings) -> None:
        self.connection = CONNECTIONS[id(connection)] = connection
        self.settings = settings
        self.macros = Macros(connection, settings)
        self._scratch_prefixes = 0
        self._unused_tables: list[str] = []

    @cached_property
    def room(self) -> int:
        """How many bytes of arrays a job may hold."""
        return room_for_arrays(self.connection)

    @cached_property
    def threads(self) -> int:
        return int(self.value("SELECT current_setting('threads')"))

    @cached_property
    def totals(self) -> Totals:
        orders = self.rows(
            "SELECT documents, total, distinct_ngrams, cells FROM _luna.orders o, _luna.settings ORDER BY o.ngram_order"
        )
        return Totals._make([*orders[0][:3], [cells for *_, cells in orders]])

    def sibling(self, settings: Settings | None = None) -> "Session":
        """Another connection to the same database, for another thread or a second open query."""
        sibling = Session(self.connection.cursor(), settings or self.settings)
        catalog = identifier(self.value("SELECT current_database()"))
        sibling.connection.execute(f"USE {catalog}.main")
        if not self.value("SELECT current_setting('lock_configuration')"):
            sibling.connection.execute("SET enable_progress_bar = false")
        return sibling

    def scratch_prefix(self) -> str:
        """A fresh start for the names of temporary tables. Those that no relation reads any more are dropped."""
        while self._unused_tables:
            self.run(f"DROP TABLE IF EXISTS {self._unused_tables.pop()}")
        self._scratch_prefixes += 1
        return f"temp.main._luna_{self._scratch_prefixes}_"

    def owning(self, scratch_tables: list[str], relation: DuckDBPyRelation) -> DuckDBPyRelation:
        """Keep some scratch tables for as long as the relation that reads them."""
        weakref.finalize(relation, self._unused_tables.extend, scratch_tables)
        return relation

    def holding(self, source: DuckDBPyRelation, derived: DuckDBPyRelation) -> DuckDBPyRelation:
        """Keep a relation, and so its scratch tables, for as long as one that is made from it."""
        weakref.finalize(derived, id, source)
        return derived

    def arrays(self, query: str, values: Values = None, **tables: object) -> dict[str, Any]:
        return self.run(query, values, **tables).fetchnumpy()

    def run(self, query: str, values: Values = None, **tables: object) -> DuckDBPyConnection:
        """Execute a statement. Each of `tables`, Arrow or a dict of arrays, is readable by its name."""
        return self.connection.execute(self._prepared(query, tables), values)

    def arrow(self, query: str, values: Values = None, **tables: object) -> Any:
        return self.connection.sql(self._prepared(query, tables), params=values).to_arrow_table()

    def _prepared(self, query: str, tables: Mapping[str, object]) -> str:
        for name, table in tables.items():
            self.connection.register(name, table)
        return self.macros.provide(query)

    def rows(self, query: str, values: Values = None, **tables: object) -> list[tuple[Any, ...]]:
        return self.run(query, values, **tables).fetchall()

    def value(self, query: str, values: Values = None) -> Any:
        return self.rows(query, values)[0][0]

    def relation(self, query: str, values: Values = None) -> DuckDBPyRelation:
        return self.connection.sql(self.macros.provide(query), params=values)

    def texts(self, columns: str, table: str, test: str = "true") -> Iterator[Any]:
        """Stream some columns of a table of documents as Arrow tables, each small however long the documents are."""
        import pyarrow as pa

        longest = self.value(f"SELECT max(strlen(text)) FROM {table}") or 1
        # On a connection of its own, so that this one stays free while the rows stream.
        with (
            self.sibling()
            .relation(f"SELECT {columns} FROM {table} WHERE {test}")
            .to_arrow_reader(min(max(2**28 // longest, 1), 2048)) as batches
        ):
            yield from map(pa.table, batches)

    def gathered(self, types: Mapping[str, str], parts: Iterator[Sequence[Sequence[object]]]) -> DuckDBPyRelation:
        """`table`, for columns that come a part at a time. Several parts wait in a table that can spill."""
        first, second = next(parts, [[]] * len(types)), next(parts, None)
        if second is None:
            return self.table(types, *first)
        name = f"{self.scratch_prefix()}gathered"
        self.run(f"CREATE TEMP TABLE {name} ({', '.join(f'{identifier(key)} {kind}' for key, kind in types.items())})")
        for columns in chain([first, second], parts):
            self.table(types, *columns).insert_into(name)
        return self.owning([name], self.relation(f"FROM {name}"))

    def table(self, types: Mapping[str, str], *columns: Sequence[object]) -> DuckDBPyRelation:
        """Make a relation of answers that were worked out in Python."""
        if len(columns[0]) > _FEW_ROWS:
            import pyarrow as pa

            rows = self.connection.from_arrow(pa.table(dict(zip(types, columns, strict=True))))
            return rows.project(", ".join(f'"{name}"::{kind} AS "{name}"' for name, kind in types.items()))
        selected = ", ".join(f'unnest(?::{kind}[]) AS "{name}"' for name, kind in types.items())
        return self.connection.sql(f"SELECT {selected}", params=[list(column) for column in columns])
