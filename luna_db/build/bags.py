"""Each document's bag of words, for a slice of documents: the document frequencies and norms come from it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luna_db.tokens.encoding import Encoded

# Small groups of documents keep the arrays in the cache.
_GROUP = 512
# A document with more tokens is counted alone, this many at a time.
LONG = 1_000_000


@dataclass
class Bags:
    """Document `i` holds `sizes[i]` distinct codes. `codes` and `counts` list them, end to end."""

    sizes: NDArray[Any]
    codes: NDArray[Any]
    counts: NDArray[Any]

    @classmethod
    def of(cls, encoded: Encoded) -> "Bags":
        shift = len(encoded.tokens).bit_length()
        kind = np.int32 if _GROUP << shift < 2**31 else np.int64
        sizes, codes, counts = ([np.zeros(0, np.int32)] for _ in range(3))
        long = np.flatnonzero(np.diff(encoded.offsets) > LONG)
        groups = sorted({*range(0, len(encoded.offsets), _GROUP), len(encoded.offsets) - 1, *long, *(long + 1)})
        for first, stop in pairwise(groups):
            offsets = encoded.offsets[first : stop + 1]
            rows = (np.arange(len(offsets)) << shift).astype(kind)
            pairs, times = _tally(rows, offsets, encoded.codes[offsets[0] : offsets[-1]])
            sizes.append(np.diff(pairs.searchsorted(rows)).astype(np.int32))
            codes.append((pairs & (2**shift - 1)).astype(np.int32, copy=False))
            counts.append(times.astype(np.int32))
        return cls(*map(np.concatenate, (sizes, codes, counts)))

    def norms(self, weights: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        """A row for each weighting of the codes, with each document's Euclidean length."""
        norms = np.zeros((len(weights), len(self.sizes)))
        squares = [weight**2 for weight in weights]
        edges = np.concatenate([[0], self.sizes.cumsum()])
        for first in range(0, len(self.sizes), _GROUP):
            starts = edges[first : first + _GROUP + 1]
            cells = slice(starts[0], starts[-1])
            filled = np.flatnonzero(np.diff(starts))
            codes, times = self.codes[cells].astype(np.intp), self.counts[cells].astype(float) ** 2
            for row, square in zip(norms, squares, strict=True):
                row[first + filled] = np.add.reduceat(square.take(codes) * times, starts[filled] - starts[0])
        return np.sqrt(norms)


def _tally(rows: NDArray[Any], offsets: NDArray[Any], codes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each distinct sum of a document's number in `rows` and one of its codes, in order, and how often it occurs."""
    if len(rows) == 2 and len(codes) > LONG:
        times = np.zeros(rows[1], np.int64)
        for start in range(0, len(codes), LONG):
            times += np.bincount(codes[start : start + LONG], minlength=len(times))
    else:
        pairs = rows[:-1].repeat(np.diff(offsets))
        pairs += codes
        if rows[-1] >= 4 * len(pairs):
            pairs.sort()
            starts = np.flatnonzero(np.diff(pairs, prepend=pairs.dtype.type(-1)) > 0)
            return pairs[starts], np.diff(starts, append=len(pairs))
        times = np.bincount(pairs)
    found = np.flatnonzero(times > 0)
    return found, times[found]
