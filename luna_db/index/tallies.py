"""Tally what some matches consist of, and what stands around them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from luna_db.arrays import Ints, batches, merged, ranges, running_totals
from luna_db.index.finder import Hits, Search
from luna_db.index.layers import Layer
from luna_db.index.stream import Stream


def _most_tokens(stream: Stream) -> int:
    return max(min(stream.session.room // 200, 2**19), 1)


def spellings(stream: Stream, search: Search, chosen: Ints | None, layer: Layer, unwanted: Ints) -> Iterator[Any]:
    """Arrow tables of `ngram, count`, in which an n-gram may recur. `unwanted` marks the ids that leave a match out."""
    import pyarrow as pa

    for hits in (found.among(chosen) for found in search.hits):
        for part in batches(hits.lengths, _most_tokens(stream)):
            lengths = hits.lengths[part].astype(np.int64)
            ids, offsets = (
                layer.ids.stretches(stream.slots(hits.documents[part], hits.offsets[part]), lengths),
                running_totals(lengths),
            )
            kept = layer.spelled(ids, offsets).filter(~np.logical_or.reduceat(unwanted.take(ids), offsets[:-1]))
            yield pa.table(kept.value_counts().flatten(), ["ngram", "count"])


def around(stream: Stream, hits: Hits, left: int, right: int, layer: Layer) -> Ints:
    """How often each id is within reach of a match and in none. A position counts once. Hits are in reading order."""
    documents, starts = stream.documents, stream.slots(hits.documents, hits.offsets)
    opening, stops = documents.starts[hits.documents] + 1, starts + hits.lengths
    closing = opening + documents.tokens[hits.documents]
    lows, highs = merged(np.maximum(starts - left, opening), np.minimum(stops + right, closing))
    starts, stops = merged(starts, stops)
    # Each match lies in one of those stretches, which are laid end to end.
    counts, holders, before = (
        np.zeros(layer.size + 1, np.int64),
        lows.searchsorted(starts, "right") - 1,
        running_totals(highs - lows),
    )
    for part in batches(highs - lows, _most_tokens(stream)):
        ids, here = (
            layer.ids.stretches(lows[part], highs[part] - lows[part]),
            slice(*holders.searchsorted([part.start, part.stop])),
        )
        firsts = starts[here] - lows[holders[here]] + before[holders[here]] - before[part.start]
        ids[ranges(firsts, stops[here] - starts[here])] = 0
        counts += np.bincount(ids, minlength=len(counts))
    counts[0] = 0
    return counts
