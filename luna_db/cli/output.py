"""Send an answer to stdout or a file, as a table or in a format for other programs."""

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

from luna_db.api.hints import Finding
from luna_db.cli import table
from luna_db.cli.terminal import say
from luna_db.corpus import Corpus
from luna_db.display import NUMERIC, inert
from luna_db.errors import LunaError
from luna_db.store.answers import copied_lines, copy, write_workbook
from luna_db.store.statements import identifier
from luna_db.store.workspace import replacing

# Turns the columns' names and the rows into lines, given the terminal's width and how to print NULL.
Layout = Callable[[Sequence[str], Iterable[Sequence[Any]], int | None, dict[str, str]], Iterator[str]]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    jsonl = "jsonl"


_BY_SUFFIX = {f".{kind}": kind for kind in ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")} | {".txt": "table"}
_GLIMPSE = 70
_PAGE = 50_000
# The types that a workbook has cells for.
_IN_A_CELL = re.compile(f"{NUMERIC.pattern}|boolean|date|timestamp")


@dataclass(frozen=True)
class Output:
    corpus: Corpus
    kind: str
    file: Path | None

    @classmethod
    def chosen(cls, corpus: Corpus, format: Format | None, file: Path | None) -> "Output":
        by_suffix = _BY_SUFFIX.get(file.suffix.lower()) if file else "table"
        if by_suffix in ("parquet", "xlsx") and format:
            raise LunaError(f"{file} names a binary format, but --format is {format}. Drop one of them.")
        if kind := format or by_suffix:
            return cls(corpus, kind, file)
        raise LunaError(f"the name {file} gives no format. End it in .csv, .jsonl, .parquet or .xlsx, or add --format.")

    def show(
        self,
        answer: DuckDBPyRelation,
        nulls: dict[str, str] | None = None,
        layout: Layout = table.lines,
        *,
        shown: DuckDBPyRelation | None = None,
    ) -> int:
        """Write an answer, or what is `shown` of it, and its hints. Returns the number of rows.

        `nulls` says how a table prints NULL in each column, or in any (`*`).
        """
        rows = self._put(answer if shown is None else shown, nulls, layout)
        for hint in self.corpus.hints(answer, rows=rows, tips=sys.stderr.isatty()):
            say(hint if isinstance(hint, Finding) else f"hint: {hint}")
        return rows

    def _put(self, answer: DuckDBPyRelation, nulls: dict[str, str] | None, layout: Layout) -> int:
        if self.file is None:
            return self._write(sys.stdout, answer, nulls or {}, layout, None)
        with replacing(self.file) as draft:
            if self.kind in ("csv", "tsv", "parquet"):
                return copy(answer, self.kind, draft)
            if self.kind == "xlsx":
                return write_workbook(answer.columns, _rows(self.corpus, answer, _IN_A_CELL), draft)
            with draft.open("w", encoding="utf-8") as file:
                return self._write(file, answer, nulls or {}, layout, draft.parent)

    def abridged(self, answer: DuckDBPyRelation, *columns: str) -> DuckDBPyRelation:
        """In a table, whole documents would bury the figures. Every other format keeps them."""
        cut = (
            f"if(length({name}) > {_GLIMPSE}, left({name}, {_GLIMPSE - 1}) || '…', {name}) AS {name}"
            for name in map(identifier, columns)
        )
        return answer.project(f"* REPLACE ({', '.join(cut)})") if self.kind == "table" else answer

    def without_empty(self, answer: DuckDBPyRelation, *columns: str) -> DuckDBPyRelation:
        """In a table, leave out those of some columns in which a model has nothing to show."""
        if self.kind != "table":
            return answer
        [(rows, *filled)] = answer.aggregate(", ".join(f"count({name})" for name in ("*", *columns))).fetchall()
        empty = [name for name, values in zip(columns, filled, strict=True) if rows and not values]
        return answer.drop(*empty) if empty else answer

    def _write(
        self, out: TextIO, answer: DuckDBPyRelation, nulls: dict[str, str], layout: Layout, scratch: Path | None
    ) -> int:
        on_terminal = self.file is None and sys.stdout.isatty()
        if self.kind == "table":
            width = shutil.get_terminal_size().columns if on_terminal else None
            tally = count()
            rows = (row for row, _ in zip(_rows(self.corpus, answer, NUMERIC), tally, strict=False))
            out.writelines(line + "\n" for line in layout(answer.columns, rows, width, nulls))
            return next(tally)
        with tempfile.TemporaryDirectory(dir=scratch, prefix="luna-") as folder:
            written = copy(answer, self.kind, copied := Path(folder) / "answer")
            for text in copied_lines(copied, self.kind):
                out.write("\n".join(map(inert, text.split("\n"))) if on_terminal and self.kind == "csv" else text)
        return written


def _rows(corpus: Corpus, answer: DuckDBPyRelation, kept: re.Pattern[str]) -> Iterator[Sequence[Any]]:
    """Values of the `kept` types, and the others as text.

    A long answer runs again, into a scratch table, which can spill where a plain result cannot.
    """
    shown = answer.project(
        ", ".join(
            f"#{place}{'' if kept.fullmatch(kind.id) else '::VARCHAR'} AS c{place}"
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
