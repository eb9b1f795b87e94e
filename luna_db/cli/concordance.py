"""Lay out concordance lines: one unbroken line of text each, with the matches in a column."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rich.cells import cell_len, set_cell_size

from luna_db.display import cell, inert

_MEASURED_ROWS = 10_000
_BOLD, _PLAIN = "\x1b[1m", "\x1b[0m"


def lines(names: Sequence[str], rows: Iterable[Sequence[Any]], width: int | None, *_: object) -> Iterator[str]:
    """A row is `doc_id`, the three parts of a line, and any other values, which are printed before the line.

    On a terminal, the match is bold, and the contexts lose their outer ends to fit its `width`.
    """
    noted = list(map(inert, [names[0], *names[4:]]))
    shown = (
        (
            ["" if value is None else cell(name, value) for name, value in zip(noted, [row[0], *row[4:]], strict=True)],
            *map(inert, row[1:4]),
        )
        for row in rows
    )
    heading = (noted, f"{names[1]}  ", names[2], f"  {names[3]}")
    first: list[Any] = [heading, *islice(shown, _MEASURED_ROWS)]
    margins = [max(cell_len(row[0][place]) for row in first) for place in range(len(noted))]
    left, match = (max(cell_len(row[place]) for row in first) for place in (1, 2))
    line = max(left + cell_len(row[2] + row[3]) for row in first)
    if width:
        line = max(min(line, width - sum(margins) - 2 * len(margins)), 20)
        left = min(left, max((line - match) // 2, line // 4))

    def laid_out(notes: list[str], before: str, found: str, after: str, bold: bool = bool(width)) -> str:
        if width:
            before = set_cell_size(before[::-1], left)[::-1]
            after = set_cell_size(after, max(line - left - cell_len(found), 0))
        found = f"{_BOLD}{found}{_PLAIN}" if bold else found
        margin = "".join(f"{' ' * (size - cell_len(note))}{note}  " for note, size in zip(notes, margins, strict=True))
        return f"{margin}{' ' * (left - cell_len(before))}{before}{found}{after}".rstrip()

    yield laid_out(*heading, bold=False)
    yield "  ".join("─" * size for size in [*margins, line])
    for row in chain(first[1:], shown):
        yield laid_out(*row)
