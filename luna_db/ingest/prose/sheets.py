"""Save a workbook's sheets as CSV, with each value spelled as a program would, whatever the cell's format."""

import csv
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from zipfile import is_zipfile

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from luna_db.errors import LunaError
from luna_db.ingest.prose.found import Sheet, checked_zip


def as_csv(path: Path, folder: Path) -> Iterator[Sheet]:
    """Each sheet that has any cell."""
    if is_zipfile(path):
        checked_zip(path).close()
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
    except PasswordError as error:
        raise LunaError("is locked with a password. Save a copy without one.") from error
    for number, about in enumerate(workbook.sheets_metadata):
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        if (cells := workbook.get_sheet_by_index(number, load_merged_cells=False)).height:
            sheet = Sheet(about.name, folder / f"{number}.csv", about.visible != SheetVisibleEnum.Visible)
            with sheet.path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(map(_spelled, row) for row in cells.iter_rows())
            yield sheet


def _spelled(value: object) -> str:
    if type(value) is float:
        return str(int(value)) if value.is_integer() and abs(value) < 2**63 else repr(value)
    if type(value) is timedelta:
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
