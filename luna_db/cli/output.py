"""Send an answer to stdout or a file, as a table, CSV, JSON or Parquet."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from duckdb import DuckDBPyRelation

from luna_db.cli import table
from luna_db.cli.terminal import inert
from luna_db.errors import LunaError
from luna_db.store.statements import identifier, literal
from luna_db.store.workspace import replacing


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
_NUMERIC = re.compile(r"u?(tiny|small|big|huge)int|u?integer|float|double|decimal")
# What a spreadsheet runs as a formula. A sign on its own is only text.
_FORMULA = r"^(\s*[-=+@](?s:.)|[\t\r]\s*\S)"
_NOT_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+")|-?(?:Infinity|NaN)')
_LIVE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Output:
    kind: str
    file: Path | None

    @classmethod
    def chosen(cls, format: Format | None, file: Path | None) -> "Output":
        by_suffix = _BY_SUFFIX.get(file.suffix.lower()) if file else "table"
        if by_suffix == "parquet" and format:
            raise LunaError(f"{file} names a Parquet file, but --format is {format}. Drop one of them.")
        if kind := format or by_suffix:
            return cls(kind, file)
        raise LunaError(f"the name {file} gives no format. End it in .csv, .json or .parquet, or add --format.")

    def show(self, answer: DuckDBPyRelation, nulls: dict[str, str] | None = None, *, sideways: bool = False) -> None:
        """`nulls` says how a table prints NULL in each column, or in any (`*`)."""
        if self.file is None:
            sys.stdout.writelines(self._lines(answer, nulls or {}, sideways, None))
            return
        with replacing(self.file) as draft:
            if self.kind in ("csv", "tsv", "parquet"):
                _copy(answer, self.kind, draft)
            else:
                with draft.open("w", encoding="utf-8") as file:
                    file.writelines(self._lines(answer, nulls or {}, sideways, draft.parent))

    def _lines(
        self, answer: DuckDBPyRelation, nulls: dict[str, str], sideways: bool, scratch: Path | None
    ) -> Iterator[str]:
        on_terminal = self.file is None and sys.stdout.isatty()
        if self.kind == "table":
            width = shutil.get_terminal_size().columns if on_terminal else None
            yield from (line + "\n" for line in table_lines(answer, width, nulls, sideways=sideways))
            return
        # DuckDB writes these formats far faster than Python, and knows every type.
        with tempfile.TemporaryDirectory(dir=scratch, prefix="luna-") as folder:
            _copy(answer, self.kind, copy := Path(folder) / "answer")
            with copy.open(encoding="utf-8", newline="\n") as file:
                while lines := file.readlines(1 << 20):
                    if self.kind == "json":
                        yield _strict_json("".join(lines))
                    else:
                        yield from (inert(line[:-1]) + "\n" for line in lines) if on_terminal else lines


def table_lines(
    answer: DuckDBPyRelation, width: int | None, nulls: dict[str, str], *, sideways: bool = False
) -> Iterator[str]:
    shown = [
        f"#{place}" if _NUMERIC.fullmatch(kind.id) else f"#{place}::VARCHAR"
        for place, kind in enumerate(answer.types, 1)
    ]
    rows = answer.project(", ".join(shown)).iter_rows()
    return table.record(answer.columns, next(rows)) if sideways else table.lines(answer.columns, rows, width, nulls)


def _copy(answer: DuckDBPyRelation, kind: str, file: Path) -> None:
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
    answer.project(", ".join(columns)).query("answer", f"COPY answer TO {target} ({_COPY_OPTIONS[kind]})")


def _strict_json(text: str) -> str:
    """Write what is not finite as null, and escape the controls that JSON allows but a terminal obeys."""
    if "NaN" in text or "Infinity" in text:
        text = _NOT_FINITE.sub(lambda found: found[1] or "null", text)
    return _LIVE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
