"""Find a stretch of plain text again in the text as it was written.

Making text plain drops some characters and expands others. A character's width is how many it leaves that count, so
the same running total of widths marks a place in both. The macro `_luna_width` is the same measure.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from luna_db.arrays import Ints, offsets_of, running_totals
from luna_db.settings import Settings

# Variation selectors, and a flag's tags.
_CLINGING = frozenset(map(chr, [*range(0xFE00, 0xFE10), *range(0xE0020, 0xE01F0)]))


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


@dataclass(frozen=True)
class Widths:
    width: Callable[[str], int]
    # Whether a character of no width belongs to the one before it.
    clings: Callable[[str], bool]

    @classmethod
    def of(cls, settings: Settings, *, by_letters: bool) -> "Widths":
        """A substring is measured `by_letters`, spaces included. Tokens are measured without the spaces between."""
        clinging = _CLINGING if settings.rule.placeless else frozenset()
        return cls(lambda letter: _width(letter, settings, by_letters), clinging.__contains__)

    def _of(self, text: str) -> Ints:
        points = code_points(text)
        table = np.zeros(points.max(initial=0) + 1, np.uint8)
        table[points] = 1
        present = np.flatnonzero(table)
        table[present] = list(map(self.width, map(chr, present.tolist())))
        return table.take(points)

    def of_each(self, texts: Sequence[str]) -> Ints:
        return np.diff(running_totals(self._of("".join(texts)).astype(np.int64))[offsets_of(texts)])

    def of_runs(self, texts: list[str], sizes: Ints, firsts: Ints, lasts: Ints) -> tuple[Ints, Ints]:
        """`Tokenizer.places`, given the width of every token."""
        reached = running_totals(sizes)
        return self.places("".join(texts), reached[firsts], reached[lasts + 1])

    def places(self, text: str, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
        """The characters that hold each stretch, which is given by running totals."""
        # A long document is measured only about as far as its last stretch.
        furthest = int(stops.max(initial=0))
        if (widths := self._of(text[: 2 * furthest + 100]))[:-1].sum() < furthest:
            widths = self._of(text)
        reached = widths.cumsum(dtype=np.int64)
        starts, stops = reached.searchsorted(starts, "right"), reached.searchsorted(stops) + 1
        for number in np.flatnonzero(widths.take(stops, mode="clip") == 0).tolist() if not text.isascii() else ():
            while stops[number] < len(text) and self.clings(text[stops[number]]):
                stops[number] += 1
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
