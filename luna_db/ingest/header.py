"""Find a delimited file's delimiter and header row from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from luna_db.ingest.columns import plain_name

_SAMPLE_ROWS = 50
# Stands in as the delimiter of a table with one column. No decoded text holds it.
NO_DELIMITER = "\udffe"


@dataclass(frozen=True)
class Header:
    delimiter: str
    names: list[str]
    # Lines up to and including the header.
    lines: int
    titles: int
    # Whether a space follows each delimiter, as when a table is typed.
    padded: bool
    # The share of the rows below that have as many cells.
    agreement: float


def find_header(lines: list[str], wanted: set[str], delimiters: str) -> Header | None:
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None  # Excel's own hint
    if declared:
        return _header(["", *lines[1:]], declared[1], wanted)
    delimiters += NO_DELIMITER * (len(delimiters) > 1)
    headers = [header for delimiter in delimiters if (header := _header(lines, delimiter, wanted))]

    def merit(header: Header) -> tuple[bool, bool, bool, float]:
        names_text = bool(wanted & set(map(plain_name, header.names)))
        several = len(header.names) > 1
        # A first line with no delimiter is the name of the only column, unless there is a table under it.
        sound = several and header.agreement >= 0.9 if header.titles and not names_text else True
        return (
            names_text,
            sound,
            several or header.delimiter == NO_DELIMITER,
            several * (1 + header.agreement),
        )

    return max(headers, key=merit, default=None)


def numbered_header(lines: list[str], delimiters: str) -> Header | None:
    """Names for a table that has no header row, split at whichever delimiter gives even rows."""
    for delimiter in delimiters:
        rows = islice(filter(None, csv.reader((line + "\n" for line in lines), delimiter=delimiter)), _SAMPLE_ROWS)
        widths = Counter(map(len, rows))
        if not widths:
            return None
        [(width, times)] = widths.most_common(1)
        if (width > 1 and times >= 0.9 * widths.total()) or len(delimiters) == 1:
            return Header(delimiter, [f"column_{n + 1}" for n in range(width)], 0, 0, padded=False, agreement=1)
    return Header(NO_DELIMITER, ["column_1"], 0, 0, padded=False, agreement=1)


def _header(lines: list[str], delimiter: str, wanted: set[str]) -> Header | None:
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for cells in reader:
        if any(map(str.strip, cells)):
            rows.append((cells, reader.line_num))
        if len(rows) == _SAMPLE_ROWS:
            break
    if not rows:
        return None
    width = Counter(len(cells) for cells, _ in reversed(rows)).most_common(1)[0][0]
    filled = [sum(bool(cell.strip()) for cell in cells) for cells, _ in rows]
    names_text = [bool(wanted & set(map(plain_name, cells))) for cells, _ in rows]

    def is_title(at: int) -> bool:
        cells, line = rows[at]
        if names_text[at]:
            return filled[at] == 1 and names_text[at + 1] and filled[at + 1] > 1
        set_apart = not lines[line].strip(f" {delimiter}") and any(names_text[at + 1 : at + 4])
        sparse = width > 1 and (len(cells) < width or filled[at] <= max(filled) / 2)
        return set_apart or sparse or (filled[at] == 1 and names_text[at + 1] and filled[at + 1] > 1)

    at = next((at for at in range(min(len(rows) - 1, 20)) if not is_title(at)), min(len(rows) - 1, 20))
    (names, line), below = rows[at], rows[at + 1 :]
    agreement = sum(len(cells) == len(names) for cells, _ in below) / max(len(below), 1)
    padded = delimiter != "\t" and f"{delimiter} " in lines[line - 1]
    return Header(delimiter, names, line, at, padded, agreement)
