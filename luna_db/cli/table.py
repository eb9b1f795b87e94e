"""Lay out rows for a reader: aligned by display width, with bars beside counts, or else probabilities."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice, zip_longest
from typing import Any

from rich.cells import cell_len, chop_cells

from luna_db.display import cell, visible

# Column widths and the scale of the bars come from this many rows; later ones stream.
_MEASURED_ROWS = 10_000
_BAR_WIDTH = 20
_NARROWEST = 12


@dataclass
class _Column:
    name: str
    null: str
    numeric: bool = False
    width: int = 0
    # The least that it can do with, once its name is wrapped.
    least: int = 0

    def text(self, value: Any) -> str:
        return self.null if value is None else cell(self.name, value)

    def padded(self, text: str) -> str:
        space = " " * (self.width - cell_len(text))
        return space + text if self.numeric else text + space


def lines(
    names: Sequence[str], rows: Iterable[Sequence[Any]], width: int | None, nulls: dict[str, str]
) -> Iterator[str]:
    """Values are numbers, text or None. With a `width`, long text wraps to fit it."""
    rows = iter(rows)
    first = list(islice(rows, _MEASURED_ROWS))
    columns = [_Column(visible(name), nulls.get(name, nulls.get("*", ""))) for name in names]
    for place, column in enumerate(columns):
        column.numeric = any(isinstance(row[place], int | float | Decimal) for row in first)
        widest = max((cell_len(column.text(row[place])) for row in first), default=0)
        column.width = max(widest, cell_len(column.name))
        name_part = min(max(map(cell_len, column.name.split("_"))) + ("_" in column.name), _NARROWEST)
        column.least = min(max(name_part, widest if column.numeric else min(widest, _NARROWEST), 2), column.width)
    amounts = (names.index(name) for name in ("count", "probability") if name in names)
    counted = next((place for place in amounts if columns[place].numeric), None)
    largest = 0.0 if counted is None else max(_finite(row[counted]) for row in first)
    bar_width = _BAR_WIDTH if largest > 0 else 0
    if width:
        bar_width = max(min(bar_width, _narrow(columns, width - bool(bar_width) * 10) + 8), 0)

    def layout(cells: list[str], bar: str, heading: bool = False) -> Iterator[str]:
        wrapped = [
            _wrap(text, column.width) if width and (heading or not column.numeric) else [text]
            for text, column in zip(cells, columns, strict=True)
        ]
        for parts in zip_longest(*wrapped, fillvalue=""):
            padded = [column.padded(part) for column, part in zip(columns, parts, strict=True)]
            if counted is not None and bar_width:
                padded.insert(counted + 1, bar.ljust(bar_width))
            yield "  ".join(padded).rstrip()
            bar = ""

    yield from layout([column.name for column in columns], "", heading=True)
    yield from layout(["─" * column.width for column in columns], "")
    for row in chain(first, rows):
        bar = _bar(_finite(row[counted]) / largest, bar_width) if counted is not None and bar_width else ""
        yield from layout([column.text(value) for column, value in zip(columns, row, strict=True)], bar)


def record(names: Sequence[str], rows: Iterable[Sequence[Any]], *_: object) -> Iterator[str]:
    """One row, turned on its side."""
    width = max(map(len, names))
    for name, value in zip(names, *rows, strict=True):
        yield f"{name:<{width}}  {_Column(name, '').text(value)}"


def _finite(value: Any) -> float:
    return float(value) if value is not None and math.isfinite(value) else 0.0


def _narrow(columns: list[_Column], width: int) -> int:
    """Take from the widest text columns until the table fits. Returns the room that is left."""
    spare = width - sum(column.width + 2 for column in columns) + 2
    while spare < 0 and (loosest := max(columns, key=lambda column: column.width - column.least)).width > loosest.least:
        cut = min(-spare, max((loosest.width - loosest.least) // 8, 1))
        loosest.width -= cut
        spare += cut
    return spare


def _wrap(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    wrapped = [""]
    for word in re.findall(r"[^ ↵_]*[ ↵_]?", text):
        for piece in chop_cells(word, width) if cell_len(word) > width else [word]:
            if cell_len(wrapped[-1] + piece.rstrip(" ")) > width or (piece and wrapped[-1].endswith("↵")):
                wrapped.append("")
            wrapped[-1] += piece
    return [line.rstrip(" ") for line in wrapped]


def _bar(share: float, width: int) -> str:
    if share <= 0:
        return ""
    whole, eighths = divmod(max(round(min(share, 1) * width * 8), 1), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
