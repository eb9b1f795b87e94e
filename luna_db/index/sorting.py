"""Put concordance lines in order: by the match, or by what lies to its left or right, read outward, in any case."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from luna_db.arrays import Ints
from luna_db.index import concordance
from luna_db.index.finder import Finder, Hits
from luna_db.index.query import WORD

SIDES = ("match", "left", "right")
# How far a side is compared, in words and in characters.
_WORDS, _CHARACTERS = 5, 25


def order(finder: Finder, hits: Hits, sides: list[str], top: int, *, by_letters: bool) -> Ints:
    """The places of the first `top` of some hits, or of all for 0. Ties stay as they were."""
    if by_letters:
        return np.array(_by_letters(finder, hits, sides)[: top or None], np.intp)
    places, ranks = np.arange(len(hits)), np.zeros(len(hits), np.int64)
    depth = _WORDS if finder.stream.session.settings.rule.wordlike else _CHARACTERS
    for side, step in _steps(sides, depth, int(hits.lengths.max(initial=0))):
        keys = ranks << 32 | _tokens(finder, hits.take(places), side, step)
        # Whatever sorts after the last line that is wanted can be forgotten.
        if 0 < top < len(keys):
            kept = keys <= np.partition(keys, top - 1)[top - 1]
            places, keys = places[kept], keys[kept]
        distinct, ranks = np.unique(keys, return_inverse=True)
        if len(distinct) == len(keys):
            break
    return places[ranks.argsort(kind="stable")][: top or None]


def _steps(sides: list[str], depth: int, longest: int) -> Iterator[tuple[str, int]]:
    return ((side, step) for side in sides for step in range(min(longest, 100) if side == "match" else depth))


def _tokens(finder: Finder, hits: Hits, side: str, step: int) -> Ints:
    """The rank of one token of each line, or 0 past the end of the match or the document."""
    stream = finder.stream
    offsets = hits.offsets + {"match": step, "left": -1 - step, "right": hits.lengths + step}[side]
    inside = (
        step < hits.lengths if side == "match" else (offsets >= 0) & (offsets < stream.documents.tokens[hits.documents])
    )
    ids = stream.ids.windows(stream.slots(hits.documents, offsets * inside), 1)[:, 0]
    return np.asarray(finder.layers[WORD].caseless.take(ids) * inside)


def _by_letters(finder: Finder, hits: Hits, sides: list[str]) -> list[int]:
    keys: list[Any] = []
    for _, lefts, matches, rights in concordance.lines(finder, hits, _CHARACTERS, by_letters=True):
        texts = {"match": matches, "left": [text[::-1] for text in lefts], "right": rights}
        keys += zip(*(map(str.lower, texts[side]) for side in sides), strict=True)
    return sorted(range(len(keys)), key=keys.__getitem__)
