"""Find a query's matches in the corpus. Only the surroundings of its rarest token are read."""

from collections.abc import Iterator
from functools import cache, partial, reduce

import numpy as np

from luna_db.arrays import Ints, Runs, batches, merged, running_totals
from luna_db.index import query as form
from luna_db.index.index import Index
from luna_db.index.layers import Layer
from luna_db.index.query import WORD, All, Choice, Not, Query, Repeat, Sequence, Some, Test, Value
from luna_db.index.shortest import matches
from luna_db.index.stream import Stream

# Up to this many types are looked up in the index. For more, a scan is quicker.
_FEW_TYPES = 15
# What a token takes while it is matched, and how many stay in the cache.
_TOKEN_BYTES, _TOKENS = 100, 2**19


class Matcher:
    def __init__(self, query: Query, stream: Stream, index: Index, layers: dict[str, Layer]) -> None:
        self._query, self._stream, self._index, self._layers = query, stream, index, layers
        self._fitting = {value: layers[value.attribute].fitting(value) for value in form.values(query)}

    def matches(self) -> Iterator[tuple[Ints, Ints]]:
        """The first slots and the lengths of some at a time, in reading order."""
        starts, sizes = self._surroundings()
        most = max(min(_TOKENS, self._stream.session.room // _TOKEN_BYTES), 1)
        names = {value.attribute for value in self._fitting} or {WORD}
        for part in batches(sizes, most):
            # One more slot ends each stretch, and passes no test.
            lows, edges = starts[part], running_totals(sizes[part] + 1)
            ids = {name: self._layers[name].ids.stretches(lows, sizes[part] + 1) for name in names}
            inside = next(iter(ids.values())) != 0
            inside[edges[1:] - 1] = False
            firsts, stops = matches(self._query, len(inside), cache(partial(self._passes, ids, inside)))
            stretches = edges.searchsorted(firsts, "right") - 1
            yield lows[stretches] + firsts - edges[stretches], stops - firsts

    def _passes(self, ids: dict[str, Ints], inside: Ints, test: Test) -> Ints:
        passes = partial(self._passes, ids, inside)
        match test:
            case Value():
                return np.asarray(self._fitting[test].table.take(ids[test.attribute]) & inside)
            case Not(inner):
                return np.asarray(inside & ~passes(inner))
            case All(tests):
                return np.asarray(reduce(np.logical_and, map(passes, tests), inside))
            case Some(tests):
                return np.asarray(reduce(np.logical_or, map(passes, tests), np.zeros_like(inside)))

    def _surroundings(self) -> tuple[Ints, Ints]:
        """Some stretches that between them hold every match, each whole."""
        documents, total = self._stream.documents, self._stream.ids.size
        anchors, reach = self._anchors(self._query), form.longest(self._query)
        if anchors is None or self._count(anchors) > min(total // 8, self._stream.session.room // _TOKEN_BYTES):
            first = np.array([part.start for part in batches(documents.tokens + 1, _TOKENS // 8)])
            return documents.starts[first], np.diff(documents.starts[first], append=total)
        slots = np.sort(np.concatenate([np.zeros(0, np.int64), *self._slots(anchors)]))
        numbers, radius = documents.holding(slots), int(min(max(reach, 1), total))
        opening = documents.starts[numbers] + 1
        lows, highs = merged(
            np.maximum(slots - radius + 1, opening), np.minimum(slots + radius, opening + documents.tokens[numbers])
        )
        return lows, highs - lows

    def _anchors(self, query: Query) -> set[Value] | None:
        """The rarest values of which every match has one, if there are any such."""
        match query:
            case Value():
                return {query}
            case Repeat(part, least, _) if least:
                return self._anchors(part)
            case Sequence(parts) | All(parts):
                return min(
                    (found for found in map(self._anchors, parts) if found is not None), key=self._count, default=None
                )
            case Choice(parts) | Some(parts):
                each = list(map(self._anchors, parts))
                return None if None in each else {value for found in each for value in found or ()}
        return None

    def _count(self, values: set[Value]) -> int:
        return sum(self._fitting[value].count for value in values)

    def _slots(self, anchors: set[Value]) -> Iterator[Ints]:
        for name in {value.attribute for value in anchors}:
            table = reduce(np.logical_or, (self._fitting[value].table for value in anchors if value.attribute == name))
            if len(ids := np.flatnonzero(table)) <= _FEW_TYPES * (name == WORD):
                yield from (slots for _, slots in self._index.places(Runs(ids, np.arange(len(ids) + 1))))
            else:
                (column := self._layers[name].ids).load_if_cheaper(column.size)
                yield from (np.flatnonzero(table.take(some)) + start for start, some in column.chunks())
