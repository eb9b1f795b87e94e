"""Write an answer as CSV, TSV, JSON, JSON Lines, Parquet or a workbook, so that text stays text."""

import datetime
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation, OutOfMemoryException

from luna_db.errors import LunaError
from luna_db.extras import require_extra
from luna_db.store.statements import identifier, literal

_COPY_OPTIONS = {
    "csv": "FORMAT csv, HEADER, COMPRESSION none",
    "tsv": "FORMAT csv, HEADER, COMPRESSION none, DELIMITER '\t'",
    "json": "FORMAT json, ARRAY",
    "jsonl": "FORMAT json",
    "parquet": "FORMAT parquet",
}
# What a spreadsheet runs as a formula. A sign on its own is only text.
_FORMULA = r"^(\s*[-=+@](?s:.)|[\t\r]\s*\S)"
_TEXTS = ("varchar", "enum", "blob", "union", "variant")
_NOT_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+")|-?(?:Infinity|NaN)')
_LIVE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1


def for_spreadsheets(answer: DuckDBPyRelation) -> DuckDBPyRelation:
    """With a quote before whatever would run as a formula."""
    columns = []
    for place, (name, kind) in enumerate(zip(answer.columns, answer.types, strict=True), 1):
        value = rf"regexp_replace(#{place}::VARCHAR, '{_FORMULA}', '''\1')" if kind.id in _TEXTS else f"#{place}"
        columns.append(value + " AS " + identifier(re.sub(_FORMULA, r"'\1", name)))
    return answer.project(", ".join(columns))


def copy(answer: DuckDBPyRelation, kind: str, file: Path) -> int:
    """Returns the number of rows. DuckDB writes these formats far faster than Python, and knows every type."""
    answer, columns = for_spreadsheets(answer) if kind in ("csv", "tsv") else answer, []
    for place, (name, column_type) in enumerate(zip(answer.columns, answer.types, strict=True), 1):
        exact = kind == "parquet" and column_type.id in ("hugeint", "uhugeint")  # or a sum is rounded to a float
        columns.append(f"#{place}{'::DECIMAL(38, 0)' * exact} AS {identifier(name)}")
    rows, statement = answer.project(", ".join(columns)), f"COPY answer TO {literal(str(file.absolute()))}"
    try:
        copied = rows.query("answer", f"{statement} ({_COPY_OPTIONS[kind]})")
    except OutOfMemoryException:  # to keep their order, several threads each hold a whole group of rows; one streams
        rows.query("answer", "SET threads = 1")
        copied = rows.query("answer", f"{statement} ({_COPY_OPTIONS[kind]})")
    assert copied is not None
    return int(copied.fetchall()[0][0])


def count_formulas(answer: DuckDBPyRelation) -> int:
    texts = [f"#{place}" for place, kind in enumerate(answer.types, 1) if kind.id in _TEXTS]
    total = " + ".join(f"coalesce(countif(regexp_matches({text}::VARCHAR, '{_FORMULA}')), 0)" for text in texts)
    return int(answer.aggregate(total).fetchall()[0][0])


def finite(text: str) -> str:
    """JSON, with null for the numbers that it does not allow."""
    return _NOT_FINITE.sub(lambda found: found[1] or "null", text) if "NaN" in text or "Infinity" in text else text


def copied_lines(file: Path, kind: str) -> Iterator[str]:
    """Stretches of whole lines from what `copy` wrote. JSON is made strict, and safe to print."""
    with file.open(encoding="utf-8", newline="\n") as lines:
        while text := "".join(lines.readlines(1 << 20)):
            if kind.startswith("json"):
                text = _LIVE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", finite(text))
            yield text


def write_workbook(names: Sequence[str], rows: Iterable[Sequence[Any]], file: Path) -> int:
    """Returns the number of rows. A value that a cell would alter is written as text."""
    require_extra("full", "writing a workbook", "xlsxwriter")
    import xlsxwriter

    with (
        tempfile.TemporaryDirectory(dir=file.parent) as folder,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as workbook,
    ):
        sheet, number = workbook.add_worksheet(), 0
        formats: dict[type, Any] = {
            datetime.date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(names) - 1, 20)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        for place, name in enumerate(names):
            _write_cell(sheet, 0, place, name, formats)
        for number, row in enumerate(rows, 1):
            for place, value in enumerate(row):
                _write_cell(sheet, number, place, value, formats)
    return number


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[type, Any]) -> None:
    if row >= _SHEET_ROWS or column >= _SHEET_COLUMNS:
        raise _too_much(f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and this answer has more")
    if value is None:
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float | int | Decimal) and _fits_a_cell(value):
        sheet.write_number(row, column, float(value))
    elif type(value) in formats and (value.year, value.month) > (1900, 2):  # a spreadsheet's calendar starts there
        sheet.write_datetime(row, column, value, formats[type(value)])
    elif len((text := str(value)).encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
        raise _too_much(
            f"a cell holds {_CELL_CHARACTERS:,} characters, and row {row:,} of this answer has a longer one"
        )
    elif text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would pass that on as markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _fits_a_cell(number: float | Decimal) -> bool:
    return math.isfinite(number) if isinstance(number, float) else Decimal(f"{float(number):.15g}") == number


def _too_much(limit: str) -> LunaError:
    return LunaError(f"{limit}. Write it as .csv, .jsonl or .parquet.")
