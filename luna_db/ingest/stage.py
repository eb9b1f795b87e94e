"""Hold incoming rows in scratch tables until their columns' types are known.

Inputs differ in their columns, so each distinct layout is staged in a table of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from luna_db.ingest.column_types import Column, choose_type, converted
from luna_db.ingest.columns import OUR_NAMES, distinct_names
from luna_db.ingest.documents import UNTYPED
from luna_db.store.session import Session
from luna_db.store.statements import identifier


@dataclass(frozen=True)
class _Part:
    table: str
    # Each other column's type, or None while it is the text of a delimited file.
    types: dict[str, str | None]


class Stage:
    """Its tables' names start with `prefix`. Columns in `carried` are the caller's, and keep their types."""

    def __init__(self, prefix: str, carried: Sequence[str] = ()) -> None:
        self._prefix = prefix
        self._fixed = [*OUR_NAMES, *carried]
        self._parts: list[_Part] = []
        self._tables: dict[tuple[pa.Schema, bool], str] = {}

    @property
    def tables(self) -> list[str]:
        return list(self._tables.values())

    def add(self, session: Session, tables: list[pa.Table]) -> None:
        layouts: dict[tuple[pa.Schema, bool], list[pa.Table]] = {}
        for table in tables:
            untyped = UNTYPED in (table.schema.metadata or {})
            layouts.setdefault((table.schema.remove_metadata(), untyped), []).append(table)
        for layout, alike in layouts.items():
            arriving = pa.concat_tables(alike).combine_chunks()
            if layout in self._tables:
                session.run(f"INSERT INTO {self._tables[layout]} FROM _luna_arriving", _luna_arriving=arriving)
            else:
                name = self._tables[layout] = f"{self._prefix}{len(self._tables)}"
                kind = "TEMP TABLE" if name.startswith("temp.") else "TABLE"
                session.run(f"CREATE {kind} {name} AS FROM _luna_arriving", _luna_arriving=arriving)
                self.include(session, name, untyped=layout[1])

    def include(self, session: Session, table: str, *, untyped: bool = False) -> None:
        """Take in rows that are already in a table or a view."""
        described = session.rows(f"DESCRIBE {table}")
        types = {name: None if untyped else kind for name, kind, *_ in described if name not in self._fixed}
        self._parts.append(_Part(table, types))

    def union(self, session: Session) -> tuple[str, dict[str, str]]:
        """A query for all the rows in `doc_id` order, and the name and type of each of the inputs' own columns."""
        # Columns whose names differ only in letter case are one column, as in SQL.
        columns: dict[str, list[Column]] = {}
        for part in self._parts:
            for name, kind in part.types.items():
                columns.setdefault(name.lower(), []).append(Column(part.table, name, kind))
        chosen = {key: (found[0].name, choose_type(session, found)) for key, found in columns.items()}

        def select(part: _Part) -> str:
            selected = list(self._fixed)
            for name, kind in part.types.items():
                final_name, final_type = chosen[name.lower()]
                selected.append(f"{converted(Column(part.table, name, kind), final_type)} AS {identifier(final_name)}")
            return f"SELECT {', '.join(selected)} FROM {part.table}"

        query = " UNION ALL BY NAME ".join(map(select, self._parts))
        return query if len(self._parts) == 1 else f"FROM ({query}) ORDER BY doc_id", dict(chosen.values())

    def beside(self, session: Session, answer: list[str]) -> tuple[str, str]:
        """`union`'s query, and a list of `source` and the other columns under names that an answer leaves free."""
        query, types = self.union(session)
        names = distinct_names(enumerate(types), {}, reserved=answer)
        renamed = (f"{identifier(old)} AS {identifier(new)}" for old, new in zip(types, names, strict=True))
        return query, ", ".join(["source", *renamed])
