"""What a document is: normalised once, never empty, and of bounded size.

Every reader hands over `Block`s of raw rows, and this module alone decides which become documents.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.settings import FILE, FORM

MAX_DOCUMENT_CHARACTERS = 250_000_000
# How much text a reader gathers before it hands a block over.
BLOCK_CHARACTERS = 1_000_000

FORM_TYPE = pa.struct({"fields": pa.string(), "lines": pa.list_(pa.int32())})

_LEADING = re.compile(r"[\s\ufeff]*")


class Origin(StrEnum):
    """Who wrote some cells that have no type until every row has been seen. It hints at how they spell numbers."""

    PERSON = "person"
    # A table with semicolons mostly comes from where the comma is the decimal mark.
    SEMICOLONS = "semicolons"
    PROGRAM = "program"


@dataclass
class Block:
    """Rows of one input, with the other columns that belong to them."""

    texts: Sequence[str | None]
    forms: pa.Array | None = None
    columns: dict[str, pa.Array] = field(default_factory=dict)
    untyped: dict[str, Origin] = field(default_factory=dict)

    def noted(self, table: pa.Table, told: Mapping[str, str]) -> pa.Table:
        """A table of these columns, with what must be known to give them types."""
        notes = {name: [self.untyped.get(name), told.get(name.lower())] for name in self.columns}
        return table.replace_schema_metadata({"notes": json.dumps(notes)}) if notes else table


def notes_of(table: pa.Table) -> dict[str, list[str | None]]:
    """Each column's origin, and its `--column-type`."""
    notes: dict[str, list[str | None]] = json.loads((table.schema.metadata or {}).get(b"notes", "{}"))
    return notes


@dataclass
class Account:
    """What became of one input, for the receipt."""

    source: str | None
    read_as: str = ""
    kept: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    # Why the whole file was passed over, if it was.
    passed_over: str | None = None
    renamed: dict[str, str] = field(default_factory=dict)
    # For a table, where its text came from. For any input, its other columns.
    text_columns: list[str] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    # If its format gives its tokens, their attributes.
    attributes: list[str] | None = None
    # Whether `--split` applies to it.
    is_prose: bool = False
    # How many of its documents the corpus had before.
    already_there: int = 0
    replaced_characters: int = 0
    separators: int = 0
    hints: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.source or "the input"

    def as_table(self, kind: str, text_columns: Iterable[str]) -> None:
        self.text_columns = [name.strip() for name in text_columns]
        self.read_as = f"{kind}, text in {' + '.join(self.text_columns)}"

    @property
    def read(self) -> int:
        return self.kept + self.skipped.total()


def too_large(name: str, remedy: str = "Cut it into smaller ones, or choose another --split.") -> LunaError:
    return LunaError(
        f"{name} has a document of more than {MAX_DOCUMENT_CHARACTERS:,} characters, which is the limit. {remedy}"
    )


def normalised(texts: Sequence[str | None], *, trim: bool) -> list[str]:
    """What the macro `_luna_normalize` does to a phrase, at the speed that a corpus needs."""
    found = [text or "" for text in texts]
    whole = "".join(found)
    if "\ufeff" in whole:
        found = [_LEADING.sub("", text, count=1) if trim else text.lstrip("\ufeff") for text in found]
    if "\r" in whole:
        found = [text.replace("\r\n", "\n").replace("\r", "\n") for text in found]
    return list(map(partial(normalize, "NFC"), map(str.strip, found) if trim else found))


def to_table(block: Block, account: Account, told: Mapping[str, str]) -> pa.Table:
    """Normalise a block and drop its empty rows, counting both kinds. `told` is `--column-type`."""
    cleaned = normalised(block.texts, trim=True)
    kept = list(filter(None, cleaned))
    if max(map(len, kept), default=0) > MAX_DOCUMENT_CHARACTERS:
        raise too_large(account.name)
    columns = block.columns | ({} if block.forms is None else {FORM: block.forms})
    if len(kept) < len(cleaned):
        account.skipped["empty"] += len(cleaned) - len(kept)
        mask = pa.array(map(bool, cleaned), pa.bool_())
        columns = {name: values.filter(mask) for name, values in columns.items()}
    account.kept += len(kept)
    source = pa.repeat(pa.scalar(account.source, pa.string()), len(kept))
    account.columns.update(block.columns)
    return block.noted(pa.table({"text": strings(kept, account.name), FILE: source, **columns}), told)


def strings(values: Sequence[str | None], name: str) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise LunaError(f"{name} holds half of a surrogate pair, which is not text, in {near!a}. Remove it.") from None


def numbered(tables: Iterable[pa.Table], last: int = 0) -> Iterator[pa.Table]:
    """Give each row its `doc_id`, and an empty form if it has none."""
    for table in tables:
        table = table if FORM in table.column_names else table.append_column(FORM, pa.nulls(len(table), FORM_TYPE))
        yield table.add_column(0, "doc_id", [np.arange(last + 1, last + len(table) + 1)])
        last += len(table)


def slices(tables: Iterable[pa.Table], size: int, *, soon: bool = True) -> Iterator[list[pa.Table]]:
    """Regroup tables of any size into slices of about `size` bytes. To start work `soon`, the first are smaller."""
    gathered: list[pa.Table] = []
    held, wanted = 0, size // 4 if soon else size
    for whole in tables:
        pieces = max(-(-whole["text"].nbytes // size), 1)
        rows = max(-(-len(whole) // pieces), 1)
        for start in range(0, len(whole), rows):
            gathered.append(whole.slice(start, rows))
            held += gathered[-1].nbytes
            if held >= wanted:
                yield gathered
                gathered, held, wanted = [], 0, min(wanted + size // 8, size)
    if gathered:
        yield gathered
