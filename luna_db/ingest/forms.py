"""Remember how each row of a table was laid out, so that `clean` can write it back.

A form holds names and shapes. The values stay in `documents` alone, where the user may change or drop them.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from luna_db.ingest.documents import FORM_TYPE, normalised

# The kind of a list that the text was made from, and that stays as a column.
MESSAGES = "messages"


class Field(NamedTuple):
    name: str
    # Its column in `documents`, or else which part of the text it is.
    source: str | int
    # In a record: the keys that lead to it, and what it was: a Python type's name, or a mark such as "n/a" in quotes.
    path: Sequence[str] = ()
    kind: str = ""


def fields_of(stored: str) -> list[Field]:
    """Their columns are named in lower case."""
    fields = (Field(*field) for field in json.loads(stored))
    return [field._replace(source=field.source.lower()) if isinstance(field.source, str) else field for field in fields]


def flat(names: Sequence[str], texts: Sequence[int], columns: dict[int, str]) -> list[list[Field]]:
    """The one layout of a table, given which places hold its text and which are kept under what name."""
    sources: dict[int, str | int] = {place: part for part, place in enumerate(texts)} | columns
    kinds = {place: MESSAGES for place in texts if place in columns}
    named = {place: names[place].strip() or columns.get(place, "text") for place in sorted(sources)}
    return [[Field(name, sources[place], kind=kinds.get(place, "")) for place, name in named.items()]]


def joined(
    parts: Sequence[Sequence[str | None]], layouts: list[list[Field]], which: Sequence[int] | None = None
) -> tuple[Sequence[str | None], pa.Array | None]:
    """The rows' texts and forms, given `which` layout each has. Several parts are joined with a line end."""
    if not parts:
        return [], None
    texts, lines = parts[0], pa.nulls(len(parts[0]), FORM_TYPE["lines"].type)
    if len(parts) > 1:
        parts = [normalised(part, trim=True) for part in parts]
        texts = ["\n".join(filter(None, row)) for row in zip(*parts, strict=True)]
        sizes = np.array([[text.count("\n") + bool(text) for text in part] for part in parts], np.int32).T
        lines = pa.ListArray.from_arrays(
            np.arange(0, sizes.size + 1, len(parts), dtype=np.int32), sizes.cumsum(1, np.int32).ravel()
        )
    rows = np.zeros(len(texts), np.intp) if which is None else np.array(which, np.intp)
    fields = pa.array(map(json.dumps, layouts), pa.string()).take(rows)
    return texts, pa.StructArray.from_arrays([fields, lines], fields=list(FORM_TYPE))
