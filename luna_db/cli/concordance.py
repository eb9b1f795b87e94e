"""Lay out concordance lines: one unbroken line of text each, with the matches in a column."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rich.cells import cell_len, set_cell_size

from luna_db.display import inert

_MEASURED_ROWS = 10_000
_BOLD, _PLAIN = "\x1b[1m", "\x1b[0m"


def lines(names: Sequence[str], rows: Iterable[Sequence[Any]], width: int | None, *_: object) -> Iterator[str]:
    """On a terminal, the match is bold, and the contexts lose their outer ends to fit its `width`."""
    shown = ((str(doc_id), *map(inert, texts)) for doc_id, *texts in rows)
    heading = (names[0], f"{names[1]}  ", names[2], f"  {names[3]}")
    first = [heading, *islice(shown, _MEASURED_ROWS)]
    ids, left, match = (max(cell_len(row[place]) for row in first) for place in range(3))
    line = max(left + cell_len(row[2] + row[3]) for row in first)
    if width:
        line = max(min(line, width - ids - 2), 20)
        left = min(left, max((line - match) // 2, line // 4))

    def laid_out(doc_id: str, before: str, found: str, after: str, bold: bool = bool(width)) -> str:
        if width:
            before = set_cell_size(before[::-1], left)[::-1]
            after = set_cell_size(after, max(line - left - cell_len(found), 0))
        found = f"{_BOLD}{found}{_PLAIN}" if bold else found
        return f"{doc_id:>{ids}}  {' ' * (left - cell_len(before))}{before}{found}{after}".rstrip()

    yield laid_out(*heading, bold=False)
    yield f"{'─' * ids}  {'─' * line}"
    for row in chain(first[1:], shown):
        yield laid_out(row[0], row[1], row[2], row[3])
