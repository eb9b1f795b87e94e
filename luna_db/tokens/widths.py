"""Find a stretch of plain text again in the text as it was written.

Making text plain drops some characters and expands others. A character's width is how many it leaves that count, so
the same running total of widths marks a place in both. The macro `_luna_width` is the same measure.
"""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from luna_db.arrays import Ints, offsets_of, running_totals
from luna_db.settings import Settings

# What clings to the character before it: variation selectors, and a flag's tags.
_CLINGING = re.compile("[\ufe00-\ufe0f\U000e0020-\U000e01ef]*")


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


class Widths:
    """A substring is measured `by_letters`, spaces included. Tokens are measured without the spaces between them."""

    def __init__(self, settings: Settings, *, by_letters: bool) -> None:
        self._settings = settings
        self._by_letters = by_letters

    def _of(self, text: str) -> Ints:
        points = code_points(text)
        table = np.zeros(points.max(initial=0) + 1, np.uint8)
        table[points] = 1
        present = np.flatnonzero(table)
        table[present] = [_width(chr(point), self._settings, self._by_letters) for point in present.tolist()]
        return table.take(points)

    def of_each(self, texts: Sequence[str]) -> Ints:
        return np.diff(running_totals(self._of("".join(texts)).astype(np.int64))[offsets_of(texts)])

    def places(self, text: str, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
        """The characters that hold each stretch, which is given by running totals."""
        widths = self._of(text)
        reached = widths.cumsum(dtype=np.int64)
        starts, stops = reached.searchsorted(starts, "right"), reached.searchsorted(stops) + 1
        for number in np.flatnonzero(widths.take(stops, mode="clip") == 0).tolist() if not text.isascii() else ():
            if (stop := stops[number]) < len(text) and text[stop] >= "\ufe00" and self._settings.rule.placeless:
                stops[number] = _CLINGING.match(text, stop).end()  # type: ignore[union-attr]
        return starts, stops


@cache
def _width(letter: str, settings: Settings, by_letters: bool) -> int:
    rule = settings.rule
    if rule.dropped and re.match(f"[{rule.dropped}]", letter):
        return 0
    plain = dict(rule.letters).get(letter, letter)
    if by_letters:
        return len(plain)
    if rule.in_bytes:
        return len((dict(rule.capitals).get(plain, plain).lower()[0] if settings.lowercase else plain).encode())
    placeless = rule.placeless and re.match(f"[{rule.placeless}]", plain)
    return 0 if placeless or (rule.spaced and plain.isspace()) else len(plain)
