"""Read some of the documents as the rows that they were: the text under its own names, and the inputs' columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import Ints
from luna_db.audit.shelf import Shelf
from luna_db.ingest.column_types import NESTED
from luna_db.ingest.columns import distinct_names
from luna_db.ingest.forms import MESSAGES, Field, fields_of
from luna_db.store.format import forms_table
from luna_db.store.session import Session
from luna_db.store.statements import identifier, literal

# SQL for a row's key in `layouts`, and the name of the column that says why it was removed.
LAYOUT, REASON = "coalesce(_luna_fields, '[]')", "_luna_reason"
TEXT = Field("text", 0)


class Rows:
    """The `chosen` documents. With `reasons`, one for each document, they gain that column."""

    def __init__(self, session: Session, shelf: Shelf, chosen: Ints, reasons: pa.Array | None = None) -> None:
        self.shelf, self.chosen, self.reasons = shelf, chosen, reasons
        stored = session.relation(f"FROM {shelf.rows}")
        # The inputs' columns go by their names in lower case, since inputs may differ in that.
        self.names = {name.lower(): name for name in stored.columns[3:]}
        self.types = dict(zip(self.names, map(str, stored.types[3:]), strict=True))
        self.stored = ", ".join(map(identifier, ["text", *self.names.values()]))
        self._forms = forms_table(session.connection)
        formed = f"(SELECT doc_id FROM {shelf.rows}) LEFT JOIN {self._forms} USING (doc_id)"
        found = session.rows(f"SELECT coalesce(fields, '[]') FROM {formed} GROUP BY 1 ORDER BY min(doc_id)")
        # The user may have dropped a column since.
        self.layouts = {
            fields: [one for one in fields_of(fields) if isinstance(one.source, int) or one.source in self.names]
            for (fields,) in found
        }

    def read(self, part: slice, stored: pa.Table, session: Session, columns: list[str]) -> DuckDBPyRelation:
        """Given the part's `stored` columns, as the shelf has them."""
        stored = stored.append_column("_luna_chosen", [self.chosen[part]])
        session.connection.register(
            "_luna_part", stored if self.reasons is None else stored.append_column(REASON, self.reasons[part])
        )
        among = f"doc_id BETWEEN {self.shelf.doc_ids[part.start]} AND {self.shelf.doc_ids[part.stop - 1]}"
        forms = f"(FROM {self._forms} WHERE {among}) AS forms(doc_id, _luna_fields, _luna_lines)"
        rows = f"_luna_part LEFT JOIN {forms} USING (doc_id) WHERE _luna_part._luna_chosen"
        return session.connection.sql(f"SELECT {', '.join(columns)} FROM {rows} ORDER BY _luna_part.doc_id")

    def value(self, source: str | int) -> str:
        """SQL for a field's source."""
        if isinstance(source, int):
            first = f"_luna_lines[{source}] + 1" if source else "1"
            lines = f"array_to_string(string_split(text, chr(10))[{first} : _luna_lines[{source + 1}]], chr(10))"
            return f"CASE WHEN _luna_lines IS NULL THEN text ELSE coalesce({lines}, '') END"
        return REASON if source == REASON else f"_luna_part.{identifier(self.names[source])}::{self.types[source]}"

    def table(self, *, nested: bool) -> list[str]:
        """SQL for the columns of one table that has those of every input. If it cannot be `nested`, lists are JSON."""
        every = [one for layout in self.layouts.values() for one in layout]
        texts = {(one.source, one.name) for one in every if isinstance(one.source, int) or one.kind == MESSAGES}
        chats = [self.types[source] for source, _ in texts if isinstance(source, str)]
        # The text keeps its own names if every row has it there, in a form that the table can hold.
        alike = all(map(has_text, self.layouts.values())) and len({source for source, _ in texts}) == len(texts)
        alike &= not chats or (nested and len(texts) == 1 and chats != ["JSON"])
        fields: dict[str, Field] = {} if alike else {"text": TEXT}  # by their SQL
        for one in [*every, *(Field(name, source) for source, name in self.names.items())]:
            if isinstance(one.source, str):
                as_json = not nested and NESTED.fullmatch(self.types[one.source])
                fields.setdefault(f"to_json({self.value(one.source)})" if as_json else self.value(one.source), one)
            elif alike:
                fields.setdefault(self.value(one.source), one)
        added = {} if self.reasons is None else {"reason": REASON}
        names = distinct_names(enumerate(one.name for one in fields.values()), {}, reserved=[*added])
        paths = (
            one.path if nested and one.path[1:] else [name] for one, name in zip(fields.values(), names, strict=True)
        )
        columns = record(zip(paths, fields, strict=True)) | added
        return [f"{_struct(value)} AS {identifier(name)}" for name, value in columns.items()]


def has_text(layout: list[Field]) -> bool:
    """Plain text has no field for it."""
    return any(isinstance(one.source, int) or one.kind == MESSAGES for one in layout)


def record(values: Iterable[tuple[Sequence[str], Any]]) -> dict[str, Any]:
    """Each value at the end of its path. Where two would have one place, the second's key gains an underscore."""
    whole: dict[str, Any] = {}
    for (*above, key), value in values:
        inner = whole
        for step in above:
            while not isinstance(inner.setdefault(step, {}), dict):
                step += "_"
            inner = inner[step]
        while key in inner:
            key += "_"
        inner[key] = value
    return whole


def _struct(value: str | dict[str, Any]) -> str:
    if isinstance(value, str):
        return value
    return "{" + ", ".join(f"{literal(key)}: {_struct(inner)}" for key, inner in value.items()) + "}"
