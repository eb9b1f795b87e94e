"""Match a query against some tokens, at every start at once. Arrays in, arrays out: nothing here sees the database.

It works back from the query's end. For what is left of the query, an array holds the end of the shortest match from
each place. So each token of the query costs one pass, and nothing is ever tried twice.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.index.query import Choice, Query, Repeat, Sequence, Test

_NEVER = np.int32(2**31 - 1)
# Each time that a group of several tokens repeats costs another round of passes.
MOST_ROUNDS = 500


class _Rest(NamedTuple):
    # By place, where the shortest match that takes a token ends.
    ends: Ints
    may_be_empty: bool

    def __or__(self, other: "_Rest") -> "_Rest":
        return _Rest(np.minimum(self.ends, other.ends), self.may_be_empty or other.may_be_empty)


def matches(query: Query, size: int, passes: Callable[[Test], Ints]) -> tuple[Ints, Ints]:
    """Starts and stops, as in CWB: the shortest match from each start, and then the earliest start for each stop.

    `passes` says which of the `size` tokens pass a test. The last passes none.
    """
    ends = _Matching(size, passes).ends(query)
    starts = np.flatnonzero(ends != _NEVER)
    if (np.diff(stops := ends[starts]) <= 0).any():
        starts = starts[np.sort(np.unique(stops, return_index=True)[1])]
    return starts, ends[starts]


class _Matching:
    def __init__(self, size: int, passes: Callable[[Test], Ints]) -> None:
        self._passes, self._nexts = passes, np.arange(1, size + 1, dtype=np.int32)
        # For each open repeat of a group, in the order that they are met, what the last round made of it.
        self._loops: dict[int, _Rest] = {}
        self._met, self._changed = 0, False

    def ends(self, query: Query) -> Ints:
        done = _Rest(np.full(len(self._nexts), _NEVER), True)
        for _ in range(MOST_ROUNDS):
            self._met, self._changed = 0, False
            found = self._before(query, done)
            if not self._changed:
                return found.ends
        raise LunaError(
            f"a group of several tokens repeats more than {MOST_ROUNDS} times in a row here, which is the limit. "
            "Bound it, as in (…){0,20}."
        )

    def _before(self, query: Query, rest: _Rest) -> _Rest:
        match query:
            case Sequence(parts):
                for part in reversed(parts):
                    rest = self._before(part, rest)
                return rest
            case Choice(parts):
                found = self._before(parts[0], rest)
                for part in parts[1:]:
                    found |= self._before(part, rest)
                return found
            case Repeat(part, least, most):
                found = self._any_number(part, rest) if most is None else rest
                for _ in range(least, most or 0):
                    found = rest | self._before(part, found)
                for _ in range(least):
                    found = self._before(part, found)
                return found
        return _Rest(
            np.where(self._passes(query), self._nexts if rest.may_be_empty else np.roll(rest.ends, -1), _NEVER), False
        )

    def _any_number(self, part: Query, rest: _Rest) -> _Rest:
        if rest.may_be_empty:  # a shortest match takes it at most once
            return rest | self._before(part, rest)
        if isinstance(part, Test):
            # The least end up to where the run of such tokens stops. Each run is lifted above those before it.
            failing = ~self._passes(part)
            lifted = (failing.cumsum() - failing) << 31 | rest.ends
            return _Rest((np.minimum.accumulate(lifted[::-1])[::-1] & _NEVER).astype(np.int32), False)
        self._met += 1
        last = self._loops.get(number := self._met, rest)
        self._loops[number] = found = rest | self._before(part, last)
        self._changed |= not np.array_equal(found.ends, last.ends)
        return found
