"""List the passages that repeat, whose occurrences are neighbours in the suffix order.

The macro `repeated_passages` is the plain definition, and serves a file with no index.
"""

from typing import Any

import numpy as np

from luna_db.index import concordance
from luna_db.index.finder import Finder
from luna_db.index.suffix_order import SuffixOrder


def repeated_passages(finder: Finder, length: int, top: int) -> list[tuple[Any, ...]]:
    """`opening, count, doc_id`, commonest first."""
    index, ids = finder.index, finder.stream.ids
    if not (isinstance(index, SuffixOrder) and ids.load_if_cheaper(ids.size)):
        return finder.stream.session.rows("FROM repeated_passages(?, top := ?)", [length, top])
    stream, found = ids.between(0, ids.size + length), []
    for start, slots in index.slots.chunks(1):
        # Neighbours nearly always agree on their first token, so the last is compared first.
        last = stream[length - 1 :].take(slots)
        places = np.flatnonzero((last[:-1] == last[1:]) & (last[1:] > 0))
        ones, others = slots[places].astype(np.int64), slots[places + 1].astype(np.int64)
        for offset in range(length - 2, -1, -1):
            same = np.flatnonzero(((token := stream[offset:].take(ones)) == stream[offset:].take(others)) & (token > 0))
            places, ones, others = places[same], ones[same], others[same]
        found.append([places + start, ones, others])
    places, ones, others = map(np.concatenate, zip(*found, strict=True))
    opens = np.flatnonzero(np.diff(places, prepend=-2) > 1)
    counts, firsts = np.diff(opens, append=len(places)) + 1, np.minimum.reduceat(np.minimum(ones, others), opens)
    # If the same token always comes before, this is the middle of a longer passage.
    begins = np.logical_or.reduceat((stream[ones - 1] != stream[others - 1]) | (stream[ones - 1] == 0), opens)
    counts, firsts = counts[begins], firsts[begins]
    tokens = ids.windows(firsts, length)
    varied = np.flatnonzero((tokens[:, :-6] != tokens[:, 6:]).any(axis=1))
    best = varied[np.lexsort((firsts[varied], -counts[varied]))[:top]]
    reading = np.sort(firsts[best])
    lines = concordance.lines(finder, finder.hits(reading, reading, np.full(len(reading), length)), 0, by_letters=False)
    spelled = dict(zip(reading, (row for part in lines for row in zip(*part, strict=True)), strict=True))
    return [(spelled[firsts[one]][2], int(counts[one]), spelled[firsts[one]][0]) for one in best]
