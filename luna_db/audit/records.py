"""Spell a row as the JSON object that it was read from: its own keys, in their order, with values of their kinds."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from luna_db.ingest.forms import Field

Mend = Callable[[str], str]
_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false")


def speller(fields: list[Field], cells: dict[str | int, int], types: dict[str, str]) -> Callable[[Sequence[str]], str]:
    """For rows of JSON values. `cells` places each part of the text, and each column by its name in lower case."""
    sources = [field.source.lower() if isinstance(field.source, str) else field.source for field in fields]
    record: dict[str, Any] = {}
    mends: list[tuple[int, Mend]] = []
    kinds = {name.lower(): kind for name, kind in types.items()}
    for field, source in zip(fields, sources, strict=True):
        if source in cells:
            *above, key = field.path or [field.name]
            inner = record
            for step in above:
                inner = inner.setdefault(step, {})
            while key in inner:  # a table may have two columns of one name
                key += "_"
            inner[key] = cells[source]
            if mend := _mend(field.kind, kinds.get(str(source), "VARCHAR") if isinstance(source, str) else None):
                inner[key] = len(cells) + len(mends)
                mends.append((cells[source], mend))
    template = _template(record)[:-2]
    # A column that the row did not bring, such as one from --metadata, is written where it has a value.
    others = [
        (cells[name.lower()], f",{_quoted(name)}:")
        for name in types
        if name.lower() not in sources and name not in record
    ]

    def spell(row: Sequence[str]) -> str:
        if mends:
            row = [*row[: len(cells)], *(mend(row[cell]) for cell, mend in mends)]
        return template.format(*row) + "".join([key + row[cell] for cell, key in others if row[cell] != "null"]) + "}\n"

    return spell


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _template(record: dict[str, Any]) -> str:
    pairs = (
        _quoted(key).replace("{", "{{").replace("}", "}}")
        + ":"
        + (_template(value) if isinstance(value, dict) else f"{{{value}}}")
        for key, value in record.items()
    )
    return "{{" + ",".join(pairs) + "}}"


def _mend(kind: str, column_type: str | None) -> Mend | None:
    """A column has one type, and the values that went into it may have had several. The text has no column."""
    if kind.startswith('"'):
        return partial(_as_string, gap=kind)
    if kind == "str":
        return None if column_type in (None, "VARCHAR") else partial(_as_string, gap="null")
    if kind == "NoneType":
        return None if column_type else lambda _: "null"
    if kind in ("int", "float", "Number", "bool") and column_type not in ("BIGINT", "BOOLEAN"):
        return partial(_as_bare, whole=kind == "int")
    return None


def _as_string(value: str, gap: str) -> str:
    return gap if value == "null" else f'"{value.removesuffix(".0")}"' if _BARE.fullmatch(value) else value


def _as_bare(value: str, *, whole: bool) -> str:
    bare = value.strip('"')
    return (bare.removesuffix(".0") if whole else bare) if _BARE.fullmatch(bare) else value
