"""Draw the next token from a row of weights.

Arrays in, id out: nothing here sees the database.
The caller owns the uniform numbers, so one seed reproduces a whole text.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from luna_db.arrays import Floats, Ints
from luna_db.errors import LunaError, require_count
from luna_db.settings import BOUNDARY

# Takes a uniform number in [0, 1) and gives an id.
Wheel = Callable[[float], int]


def wheel(ids: Ints, weights: Ints) -> Wheel:
    """Inverse CDF. Searching to the right of equal sums means that a weight of 0 is never drawn."""
    cumulative = weights.cumsum(dtype=np.float64).data  # bisect reads a memoryview faster than an array
    tokens, total = ids.data, cumulative[-1]
    return lambda uniform: tokens[bisect_right(cumulative, uniform * total)]


def mixture_wheel(parts: list[tuple[float, Ints, Floats]], floor: float, size: int) -> Wheel:
    """The same over ids 0 to `size` - 1, for a floor plus a few sparse rows: (weight, ids, running totals)."""
    rows = [(weight, ids.data, cumulative.data) for weight, ids, cumulative in parts if len(ids)]

    def up_to(token: int) -> float:
        total = floor * (token + 1)
        for weight, ids, cumulative in rows:
            total += weight * cumulative[bisect_right(ids, token)]
        return total

    total = up_to(size - 1)
    return lambda uniform: bisect_right(range(size), uniform * total, key=up_to)


def ranked(ids: Ints, weights: Ints, top: int) -> Ints:
    """The places of the `top` largest weights (all, for 0). Ties go in token order, with the end last."""
    places = np.arange(len(ids))
    if 0 < top < len(ids):
        places = np.flatnonzero(weights >= np.partition(weights, -top)[-top])
    return places[np.lexsort((ids[places] <= BOUNDARY, -weights[places]))][: top or None]


@dataclass(frozen=True)
class Shaping:
    """Changes to a row before the draw: temperature first, then top-k, then top-p."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.temperature < math.inf:
            raise LunaError(f"--temperature cannot be {self.temperature}. Give a number above 0, or use --greedy.")
        if self.top_k is not None:
            require_count("--top-k", self.top_k, 0)
        if self.top_p is not None and not 0 < self.top_p <= 1:
            raise LunaError(f"--top-p cannot be {self.top_p}. Give a number above 0, up to 1.")

    @property
    def plain(self) -> bool:
        return self.temperature == 1 and not self.top_k and self.top_p in (None, 1)

    def apply(self, ids: Ints, weights: Ints) -> tuple[Ints, Ints]:
        # A temperature keeps the ranking, so cutting to k first gives the same row with less work.
        if self.top_k:
            kept = np.sort(ranked(ids, weights, self.top_k))
            ids, weights = ids[kept], weights[kept]
        if self.temperature != 1:
            weights = (weights / weights.max()) ** (1 / self.temperature)
        if self.top_p is not None and self.top_p < 1:
            kept = np.sort(_nucleus(ids, weights, self.top_p))
            ids, weights = ids[kept], weights[kept]
        return ids, weights


def _nucleus(ids: Ints, weights: Ints, share: float) -> Ints:
    """The fewest likeliest places that hold a share of the weight."""
    wanted = share * weights.sum() * (1 - 1e-12)  # so that 0.3 of 10 is 3, despite rounding
    top = 256
    while True:
        best = ranked(ids, weights, top)
        needed = int(weights[best].cumsum().searchsorted(wanted))
        if needed < len(best) or len(best) == len(ids):
            return best[: needed + 1]
        top *= 16
