"""The corpus as one stream of ids, in which a 0 opens each document. A slot is a place in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from luna_db.arrays import Ints, ranges, running_totals
from luna_db.store.loading import LoadWhenCheaper
from luna_db.store.session import Session

# How many ranges one query may name. DuckDB skips to each of them, where for a list of values it would scan.
FEW_RANGES = 200
# Reading one range costs as much as loading so many rows. One of more than _LONG is worth a query of its own.
_RANGE_ROWS, _LONG = 40_000, 20_000
# Every row that is read is tested against each range of its query, so more than this are slower together.
_TOGETHER = 32
_LOADED = 8 * 122_880


def in_ranges(column: str, starts: Ints, stops: Ints) -> str:
    pairs = zip(starts.tolist(), stops.tolist(), strict=True)
    return " OR ".join(f"{column} BETWEEN {start} AND {max(stop - 1, start + 1)}" for start, stop in pairs) or "false"


class Column:
    """A column that is read by `rowid`: from the file at first, and from memory once that pays. Zeros follow it."""

    def __init__(self, session: Session, table: str, name: str, size: int) -> None:
        self._session, self._table, self._name = session, table, name
        self.size = size
        self._loading = LoadWhenCheaper(rows_per_query=_RANGE_ROWS)
        self._held: Ints | None = None

    def load_if_cheaper(self, reads: int) -> bool:
        """So many ranges are about to be read. Returns whether it is in memory now."""
        if self._held is None and self._loading.should_load(self.size, reads) and 10 * self.size < self._session.room:
            held = np.zeros(self.size + 1, self._query(0, 1).dtype)
            for start in range(0, self.size, _LOADED):  # whole, it would be copied several times on its way
                values = self._query(start, start + _LOADED)
                held[start : start + len(values)] = values
            self._held = held
        return self._held is not None

    def _query(self, start: int, stop: int) -> Ints:
        query = f"SELECT {self._name} FROM {self._table} WHERE rowid >= {start} AND rowid < {stop}"
        return np.asarray(self._session.arrays(query)[self._name])

    def between(self, start: int, stop: int) -> Ints:
        found = self._query(start, stop) if self._held is None else self._held[start:stop]
        return found if len(found) == stop - start else np.pad(found, (0, stop - start - len(found)))

    def chunks(self, overlap: int = 0, most: int = 2**22, within: slice = np.s_[:]) -> Iterator[tuple[int, Ints]]:
        """The column, in stretches that grow, each with `overlap` more values. A search may stop early."""
        (start, stop, _), size = within.indices(self.size), 2**17 if within.stop is None else _LOADED
        while start < stop:
            size = min(size, max(self._session.room // 100, 1), most)
            yield start, self.between(start, min(start + size, stop) + overlap)
            start, size = start + size, 2 * size

    def stretches(self, starts: Ints, sizes: Ints) -> Ints:
        """Some ranges of values, end to end."""
        if len(starts) and np.all(sizes > _LONG):
            return np.concatenate([self.between(start, start + size) for start, size in np.c_[starts, sizes].tolist()])
        # A pass over all that they span costs as much as so many ranges, and two passes as much as a load.
        span = slice(int(starts.min(initial=self.size)), int((starts + sizes).max(initial=0)))
        scan = max(span.stop - span.start, 0) // (2 * _RANGE_ROWS) + 1
        wanted = ranges(starts, sizes)
        if self.load_if_cheaper(min(len(starts), scan)) and self._held is not None:
            return self._held.take(wanted, mode="clip")
        if len(starts) <= max(_TOGETHER, scan):
            few = (np.s_[at : at + _TOGETHER] for at in range(0, len(starts) or 1, _TOGETHER))
            return np.concatenate([self._read(starts[part], sizes[part]) for part in few])
        found = np.zeros(len(wanted), np.int64)
        order = wanted.argsort() if (starts[1:] < (starts + sizes)[:-1]).any() else None
        wanted = wanted if order is None else wanted[order]
        for start, values in self.chunks(most=_LOADED, within=span):
            here = slice(*wanted.searchsorted([start, start + len(values)]))
            found[here if order is None else order[here]] = values.take(wanted[here] - start)
        return found

    def _read(self, starts: Ints, sizes: Ints) -> Ints:
        query = f"SELECT rowid, {self._name} FROM {self._table} WHERE {in_ranges('rowid', starts, starts + sizes)}"
        rows, values = self._session.arrays(query).values()
        found = np.zeros(len(wanted := ranges(starts, sizes)), np.int64)
        inside = wanted < self.size
        found[inside] = values[rows.searchsorted(wanted[inside])]
        return found

    def windows(self, starts: Ints, length: int) -> Ints:
        """A row of values from each start."""
        if self._held is not None and starts.max(initial=0) + length > len(self._held):
            self._held = np.pad(self._held, (0, length))
        if self._held is not None:
            found: Ints = sliding_window_view(self._held, length)[starts]
            return found
        return self.stretches(starts.astype(np.int64), np.full(len(starts), length)).reshape(-1, length)


@dataclass(frozen=True)
class Documents:
    """By their number in reading order: each one's `doc_id`, the slot of its opening 0, and its length."""

    doc_ids: Ints
    starts: Ints
    tokens: Ints

    def holding(self, slots: Ints) -> Ints:
        return self.starts.searchsorted(slots, "right") - 1


class Stream:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.ids = Column(session, "_luna.positions", "id", session.totals.tokens + session.totals.documents)

    @cached_property
    def documents(self) -> Documents:
        doc_ids, tokens = self.session.arrays("SELECT doc_id, tokens FROM _luna.spans").values()
        return Documents(doc_ids, running_totals(tokens + 1)[:-1], tokens)

    def slots(self, documents: Ints, offsets: Ints) -> Ints:
        """Those of some tokens, each so many into its document."""
        return np.asarray(self.documents.starts[documents] + 1 + offsets)

    def tokens(self, chosen: Ints | None) -> int:
        return self.session.totals.tokens if chosen is None else int(self.documents.tokens[chosen].sum())

    def chosen(self, condition: str | None) -> Ints | None:
        """For each document, whether its `doc_id` passes a test."""
        if condition is None:
            return None
        chosen: Ints = self.session.arrays(f"SELECT {condition} AS chosen FROM _luna.spans")["chosen"]
        return chosen
