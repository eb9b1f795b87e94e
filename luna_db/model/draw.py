"""Draw the next token from a row of weights.

Arrays in, id out: nothing here sees the database.
The caller owns the uniform numbers, so one seed reproduces a whole text.
"""

from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from luna_db.model.levels import Ints

# Takes a uniform number in [0, 1) and gives an id.
Wheel = Callable[[float], int]


def wheel(ids: Ints, weights: Ints) -> Wheel:
    """Inverse CDF. Searching to the right of equal sums means that a weight of 0 is never drawn."""
    cumulative = np.cumsum(weights, dtype=np.float64).data  # bisect reads a memoryview faster than an array
    tokens, total = ids.data, cumulative[-1]
    return lambda uniform: tokens[bisect_right(cumulative, uniform * total)]


def fixed(token: int) -> Wheel:
    return lambda uniform: token
