"""Spell rows as the JSON objects that they were read from: their own keys, in order, with values of their kinds."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from luna_db.ingest.forms import Field

Mend = Callable[[str], str]
_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false")


def json_lines(fields: list[Field], cells: dict[str | int, pa.Array], types: dict[str, str]) -> pa.Array:
    """For rows of one layout. `cells` has JSON for each part of the text, and each column by its name in lower case."""
    kinds = {name.lower(): kind for name, kind in types.items()}
    sources = [field.source.lower() if isinstance(field.source, str) else field.source for field in fields]
    record: dict[str, Any] = {}
    for field, source in zip(fields, sources, strict=True):
        if source in cells:
            *above, key = field.path or [field.name]
            inner, values = record, cells[source].fill_null("null")
            for step in above:
                inner = inner.setdefault(step, {})
            while key in inner:  # a table may have two columns of one name
                key += "_"
            mend = _mend(field.kind, kinds.get(source, "VARCHAR") if isinstance(source, str) else None)
            inner[key] = pa.array(map(mend, values.to_numpy(False)), pa.string()) if mend else values
    # A column that the rows did not bring, such as one from --metadata, is written where it has a value.
    others = [
        pc.binary_join_element_wise(f",{_quoted(name)}:", cells[name.lower()], "")
        for name in types
        if name.lower() not in sources and name not in record
    ]
    return pc.binary_join_element_wise(*[*_pieces(record)][:-1], *others, "}\n", "", null_handling="replace")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _pieces(record: dict[str, Any]) -> Iterator[Any]:
    for place, (key, value) in enumerate(record.items()):
        yield f"{',' if place else '{'}{_quoted(key)}:"
        yield from _pieces(value) if isinstance(value, dict) else [value]
    yield "}"


def _mend(kind: str, column_type: str | None) -> Mend | None:
    """A column has one type, and the values that went into it may have had several. The text has no column."""
    if kind.startswith('"'):
        return partial(_as_string, gap=kind)
    if kind == "str":
        return None if column_type in (None, "VARCHAR") else partial(_as_string, gap="null")
    if kind == "NoneType":
        return None if column_type else lambda _: "null"
    if kind in ("int", "float", "Number", "bool") and column_type not in (
        "BIGINT",
        "BOOLEAN",
        "DOUBLE" * (kind != "int"),
    ):
        return partial(_as_bare, whole=kind == "int")
    return None


def _as_string(value: str, gap: str) -> str:
    return gap if value == "null" else f'"{value.removesuffix(".0")}"' if _BARE.fullmatch(value) else value


def _as_bare(value: str, *, whole: bool) -> str:
    bare = value.strip('"')
    return (bare.removesuffix(".0") if whole else bare) if _BARE.fullmatch(bare) else value
