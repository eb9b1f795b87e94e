"""Spell rows as the JSON objects that they were read from: their own keys, in order, with values of their kinds."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.arrays import Runs
from luna_db.audit.rows import LAYOUT, REASON, TEXT, Rows, has_text, record
from luna_db.ingest.forms import Field
from luna_db.store.answers import finite
from luna_db.store.session import Session
from luna_db.tokens.encoding import utf8

_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false")


class _Value(NamedTuple):
    """A piece of a line that differs from row to row. `mend` is given each row's JSON, and `detail`."""

    source: str | int
    mend: Callable[[str, str], str] | None = None
    detail: str = ""


class JsonLines:
    """Each layout is a list of pieces, so that one join of strings spells rows of any mix of layouts."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._has_floats = any(re.search("DOUBLE|FLOAT", kind) for kind in rows.types.values())
        self._pieces = {fields: self._line(layout) for fields, layout in rows.layouts.items()}
        values = (piece for line in self._pieces.values() for piece in line if isinstance(piece, _Value))
        self._sources = list(dict.fromkeys(value.source for value in values))

    def __call__(self, part: slice, stored: pa.Table, session: Session) -> Any:
        columns = (f"coalesce(to_json({self._rows.value(source)})::VARCHAR, 'null')" for source in self._sources)
        found = self._rows.read(part, stored, session, [LAYOUT, *columns]).to_arrow_table()
        if not len(found):
            return b""
        layouts, *cells = (column.combine_chunks() for column in found.columns)
        layouts = layouts.dictionary_encode()
        lines = [self._pieces[fields] for fields in layouts.dictionary.to_pylist()]
        pieces = dict.fromkeys(piece for line in lines for piece in line)
        fixed = [piece for piece in pieces if isinstance(piece, str)]
        varying = [piece for piece in pieces if isinstance(piece, _Value)]
        # The fixed pieces come first in one array, and then a column for each of the others.
        starts = [*range(len(fixed)), *range(len(fixed), len(fixed) + len(varying) * len(found), len(found))]
        places = dict(zip([*fixed, *varying], starts, strict=True))
        pool = [pa.array(fixed), *(_mended(one, cells[self._sources.index(one.source)]) for one in varying)]
        rows = Runs.of([list(map(places.__getitem__, line)) for line in lines]).take(layouts.indices.to_numpy())
        taken = rows.ids + np.arange(len(rows)).repeat(rows.lengths) * (rows.ids >= len(fixed))
        spelled = utf8(pa.concat_arrays(pool).take(taken))
        return finite(str(spelled, "utf-8")).encode() if self._has_floats else spelled

    def _line(self, layout: list[Field]) -> list[str | _Value]:
        rows = self._rows
        layout = layout if has_text(layout) else [TEXT, *layout]
        types = (rows.types[one.source] if isinstance(one.source, str) else None for one in layout)
        own = record((one.path or [one.name], _value(one, kind)) for one, kind in zip(layout, types, strict=True))
        brought = {field.source for field in layout}
        # A column that the row did not bring, such as one from --metadata, is written where it has a value.
        others = {name: source for source, name in rows.names.items() if source not in brought and name not in own}
        if rows.reasons is not None:
            own = {f"input_{key}" if key == "reason" else key: value for key, value in own.items()}
            others = {f"input_{key}" if key == "reason" else key: value for key, value in others.items()}
            others["reason"] = REASON
        optional = (_Value(source, _if_any, f",{_quoted(name)}:") for name, source in others.items())
        return [*[*_pieces(own)][:-1], *optional, "}\n"]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _pieces(fields: dict[str, Any]) -> Iterator[str | _Value]:
    for place, (key, value) in enumerate(fields.items()):
        yield f"{',' if place else '{'}{_quoted(key)}:"
        yield from _pieces(value) if isinstance(value, dict) else [value]
    yield "}"


def _value(field: Field, column_type: str | None) -> str | _Value:
    """A column has one type, and the values that went into it may have had several. The text has no column."""
    if field.kind == "NoneType" and column_type is None:
        return "null"
    if field.kind.startswith('"') and column_type not in (None, "VARCHAR"):
        return _Value(field.source, _or_gap, field.kind)
    if field.kind == "str" and column_type not in (None, "VARCHAR"):
        return _Value(field.source, _as_string, ".0")
    if field.kind == "int" and column_type != "BIGINT":
        return _Value(field.source, _as_bare, ".0")
    if field.kind in ("float", "Number", "bool") and column_type not in ("BIGINT", "BOOLEAN", "DOUBLE"):
        return _Value(field.source, _as_bare)
    return _Value(field.source)


def _mended(value: _Value, cells: pa.Array) -> pa.Array:
    if value.mend is None:
        return cells
    coded = pc.dictionary_encode(cells)
    mended = (value.mend(cell, value.detail) for cell in coded.dictionary.to_numpy(False))
    return pa.array(mended, pa.string()).take(coded.indices)


def _or_gap(value: str, gap: str) -> str:
    return gap if value == "null" else value


def _as_string(value: str, needless: str) -> str:
    return f'"{value.removesuffix(needless)}"' if _BARE.fullmatch(value) else value


def _as_bare(value: str, needless: str) -> str:
    return bare.removesuffix(needless) if _BARE.fullmatch(bare := value.strip('"')) else value


def _if_any(value: str, key: str) -> str:
    return "" if value == "null" else key + value
