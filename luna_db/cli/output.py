"""Send an answer to stdout or a file, as a table, CSV, JSON or Parquet."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from duckdb import DuckDBPyRelation

from luna_db.cli import table
from luna_db.corpus import Corpus
from luna_db.display import NUMERIC, inert
from luna_db.errors import LunaError
from luna_db.store.statements import identifier, literal
from luna_db.store.workspace import replacing

# Turns the columns' names and the rows into lines, given the terminal's width and how to print NULL.
Layout = Callable[[Sequence[str], Iterable[Sequence[Any]], int | None, dict[str, str]], Iterator[str]]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


_BY_SUFFIX = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".parquet": "parquet", ".txt": "table"}
_COPY_OPTIONS = {
    "csv": "FORMAT csv, HEADER, COMPRESSION none",
    "tsv": "FORMAT csv, HEADER, COMPRESSION none, DELIMITER '\t'",
    "json": "FORMAT json, ARRAY",
    "parquet": "FORMAT parquet",
}
_GLIMPSE = 70
_PAGE = 50_000
# What a spreadsheet runs as a formula. A sign on its own is only text.
_FORMULA = r"^(\s*[-=+@](?s:.)|[\t\r]\s*\S)"
_NOT_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+")|-?(?:Infinity|NaN)')
_LIVE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Output:
    corpus: Corpus
    kind: str
    file: Path | None

    @classmethod
    def chosen(cls, corpus: Corpus, format: Format | None, file: Path | None) -> "Output":
        by_suffix = _BY_SUFFIX.get(file.suffix.lower()) if file else "table"
        if by_suffix == "parquet" and format:
            raise LunaError(f"{file} names a Parquet file, but --format is {format}. Drop one of them.")
        if kind := format or by_suffix:
            return cls(corpus, kind, file)
        raise LunaError(f"the name {file} gives no format. End it in .csv, .json or .parquet, or add --format.")

    def show(self, answer: DuckDBPyRelation, nulls: dict[str, str] | None = None, layout: Layout = table.lines) -> int:
        """Returns the number of rows. `nulls` says how a table prints NULL in each column, or in any (`*`)."""
        if self.file is None:
            return self._write(sys.stdout, answer, nulls or {}, layout, None)
        with replacing(self.file) as draft:
            if self.kind in ("csv", "tsv", "parquet"):
                return _copy(answer, self.kind, draft)
            with draft.open("w", encoding="utf-8") as file:
                return self._write(file, answer, nulls or {}, layout, draft.parent)

    def abridged(self, answer: DuckDBPyRelation, *columns: str) -> DuckDBPyRelation:
        """In a table, whole documents would bury the figures. Every other format keeps them."""
        cut = (
            f"if(length({name}) > {_GLIMPSE}, left({name}, {_GLIMPSE - 1}) || '…', {name}) AS {name}"
            for name in map(identifier, columns)
        )
        return answer.project(f"* REPLACE ({', '.join(cut)})") if self.kind == "table" else answer

    def _write(
        self, out: TextIO, answer: DuckDBPyRelation, nulls: dict[str, str], layout: Layout, scratch: Path | None
    ) -> int:
        on_terminal = self.file is None and sys.stdout.isatty()
        if self.kind == "table":
            width = shutil.get_terminal_size().columns if on_terminal else None
            tally = count()
            rows = (row for row, _ in zip(_printable_rows(self.corpus, answer), tally, strict=False))
            out.writelines(line + "\n" for line in layout(answer.columns, rows, width, nulls))
            return next(tally)
        # DuckDB writes these formats far faster than Python, and knows every type.
        with tempfile.TemporaryDirectory(dir=scratch, prefix="luna-") as folder:
            written = _copy(answer, self.kind, copy := Path(folder) / "answer")
            with copy.open(encoding="utf-8", newline="\n") as file:
                while lines := file.readlines(1 << 20):
                    if self.kind == "json":
                        out.write(_strict_json("".join(lines)))
                    else:
                        out.writelines((inert(line[:-1]) + "\n" for line in lines) if on_terminal else lines)
        return written


def _printable_rows(corpus: Corpus, answer: DuckDBPyRelation) -> Iterator[Sequence[Any]]:
    """A long answer runs again, into a scratch table, which can spill where a plain result cannot."""
    shown = answer.project(
        ", ".join(
            f"#{place}{'' if NUMERIC.fullmatch(kind.id) else '::VARCHAR'} AS c{place}"
            for place, kind in enumerate(answer.types, 1)
        )
    )
    if len(rows := shown.limit(_PAGE).fetchall()) < _PAGE:
        yield from rows
        return
    shown.create(held := "memory.main._luna_printed")
    for first in range(0, len(corpus.sql(f"FROM {held}")), _PAGE):
        yield from corpus.sql(
            f"FROM {held} WHERE rowid >= {first} AND rowid < {first + _PAGE} ORDER BY rowid"
        ).fetchall()


def _copy(answer: DuckDBPyRelation, kind: str, file: Path) -> int:
    """Returns the number of rows."""
    columns = []
    for place, (name, column_type) in enumerate(zip(answer.columns, answer.types, strict=True), 1):
        value = f"#{place}"
        if kind in ("csv", "tsv"):
            name = re.sub(_FORMULA, r"'\1", name)
            if column_type.id in ("varchar", "enum", "blob", "union", "variant"):
                value = rf"regexp_replace({value}::VARCHAR, '{_FORMULA}', '''\1')"
        elif kind == "parquet" and column_type.id in ("hugeint", "uhugeint"):
            value += "::DECIMAL(38, 0)"  # a sum would otherwise be rounded to a float
        columns.append(f"{value} AS {identifier(name)}")
    target = literal(str(file.absolute()))
    copied = answer.project(", ".join(columns)).query("answer", f"COPY answer TO {target} ({_COPY_OPTIONS[kind]})")
    assert copied is not None
    return int(copied.fetchall()[0][0])


def _strict_json(text: str) -> str:
    """Write what is not finite as null, and escape the controls that JSON allows but a terminal obeys."""
    if "NaN" in text or "Infinity" in text:
        text = _NOT_FINITE.sub(lambda found: found[1] or "null", text)
    return _LIVE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
