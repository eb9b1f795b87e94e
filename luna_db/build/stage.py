"""Hold the incoming documents until their columns' types are known, then write `documents`.

Inputs differ in their columns, so each distinct layout is staged in a table of its own.
"""

from dataclasses import dataclass

import pyarrow as pa

from luna_db.build.column_types import Column, choose_type, converted
from luna_db.build.publish import comment
from luna_db.ingest.columns import OUR_NAMES
from luna_db.ingest.documents import UNTYPED
from luna_db.store.session import Session
from luna_db.store.statements import identifier, statement


@dataclass(frozen=True)
class _Part:
    table: str
    # Each other column's type, or None while it is the text of a delimited file.
    types: dict[str, str | None]


class Stage:
    def __init__(self) -> None:
        self._parts: list[_Part] = []
        self._tables: dict[tuple[pa.Schema, bool], str] = {}

    def add(self, session: Session, tables: list[pa.Table]) -> None:
        layouts: dict[tuple[pa.Schema, bool], list[pa.Table]] = {}
        for table in tables:
            untyped = UNTYPED in (table.schema.metadata or {})
            layouts.setdefault((table.schema.remove_metadata(), untyped), []).append(table)
        for layout, alike in layouts.items():
            arriving = pa.concat_tables(alike).combine_chunks()
            if layout in self._tables:
                session.run(f"INSERT INTO {self._tables[layout]} FROM arriving", arriving=arriving)
            else:
                name = self._tables[layout] = f"memory.staged_{len(self._tables)}"
                session.run(f"CREATE TABLE {name} AS FROM arriving", arriving=arriving)
                self.include(session, name, untyped=layout[1])

    def include(self, session: Session, table: str, *, untyped: bool = False) -> None:
        """Take in documents that are already in a table or a view."""
        described = session.rows(f"DESCRIBE {table}")
        types = {name: None if untyped else kind for name, kind, *_ in described if name not in OUR_NAMES}
        self._parts.append(_Part(table, types))

    def write(self, session: Session) -> None:
        # Columns whose names differ only in letter case are one column, as in SQL.
        columns: dict[str, list[Column]] = {}
        for part in self._parts:
            for name, kind in part.types.items():
                columns.setdefault(name.lower(), []).append(Column(part.table, name, kind))
        chosen = {key: (identifier(found[0].name), choose_type(session, found)) for key, found in columns.items()}

        def select(part: _Part) -> str:
            others = ""
            for name, kind in part.types.items():
                final_name, final_type = chosen[name.lower()]
                others += f", {converted(Column(part.table, name, kind), final_type)} AS {final_name}"
            return f"SELECT doc_id, text, source{others} FROM {part.table}"

        staged = " UNION ALL BY NAME ".join(map(select, self._parts))
        text = statement(
            "build/documents",
            other_columns="".join(f", {name} {kind}" for name, kind in chosen.values()),
            staged=staged if len(self._parts) == 1 else f"FROM ({staged}) ORDER BY doc_id",
        )
        session.connection.execute(text)
        comment(session, "TABLE", "documents", text)
        for table in self._tables.values():
            session.run(f"DROP TABLE {table}")
