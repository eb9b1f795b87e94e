"""Fetch counts by ids: a few rows for a small job, whole tables for a large one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np

from luna_db.arrays import Ints, running_totals
from luna_db.index.finder import Finder
from luna_db.lm.ngram.levels import Level
from luna_db.lm.ngram.search import MISSING
from luna_db.settings import BOUNDARY
from luna_db.store.loading import LoadWhenCheaper
from luna_db.store.session import Session
from luna_db.store.statements import id_columns, numbered
from luna_db.tokens.vocabulary import Vocabulary

_RECENT_CELLS = 200_000


class Counts:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.settings = session.settings
        self.vocabulary = Vocabulary(session)
        # The types, the end and "unknown".
        self.width = self.vocabulary.size + 2
        documents, self.tokens, _, self._cells = session.totals
        # The narrowest type that holds the sum of all the counts of a table, twice over, and what a cell then takes.
        self._count_type, self._cell_bytes = ("INTEGER", 44) if self.tokens + documents < 2**30 else ("BIGINT", 70)
        self._levels: list[Level] = []
        self._loading = LoadWhenCheaper(rows_per_query=20_000)
        self._discounts: dict[int, tuple[tuple[float, ...], ...]] = {}
        # How often each table that may be worth keeping has been needed.
        self.asked: Counter[str] = Counter()
        # By order, the rows that a short text last fetched. Explaining it needs the same ones again.
        self._recent: dict[int, tuple[Ints, Level]] = {}
        # Continuation counts are fetched when first needed, perhaps by a worker thread.
        self._reader = session.sibling()
        self._connection_lock, self._loading_lock = Lock(), Lock()

    @cached_property
    def finder(self) -> Finder:
        self.settings.require_documents("this")
        return Finder(self.session, self.vocabulary)

    def discounts(self, order: int) -> tuple[tuple[float, ...], ...]:
        if order not in self._discounts:
            self._discounts[order] = tuple(self.session.rows("SELECT 0::DOUBLE, d1, d2, d3 FROM discounts(?)", [order]))
        return self._discounts[order]

    def load_if_cheaper(self, order: int, tokens: int, prepare: Callable[[Level], object]) -> bool:
        """Load and `prepare` the tables, if that is quicker than fetching so many tokens' rows. Any thread may ask."""
        with self._loading_lock:
            whole = self.worth_loading(order, 10 * order + tokens // 200)
            self.levels(order if whole else 1, prepare)
        return whole

    def is_loaded(self, order: int) -> bool:
        return len(self._levels) >= order

    def fits(self, order: int) -> bool:
        """Whether there is room for the whole tables, and for the sums that a smoother keeps of them."""
        return self.is_loaded(order) or sum(self._cells[:order]) * self._cell_bytes < self.session.room

    def worth_loading(self, order: int, queries: int = 1) -> bool:
        return self._loading.should_load(sum(self._cells[len(self._levels) : order]), queries) and self.fits(order)

    def row(self, context: Sequence[int]) -> Level:
        """What follows a context that is shorter than the stored order. An unseen one has no cells."""
        order = len(context) + 1
        if order == 1:
            return self.levels(1)[0]
        if self.worth_loading(order):
            levels, cell = self.levels(order), 0
            for level, token in zip(levels, context, strict=False):
                cell = level.cell(cell, token)
            return levels[-1].row(cell)
        return self._read(order, "WHERE " + numbered("w# = $#", range(1, order), " AND "), list(context))

    def rows(self, contexts: Ints) -> Level:
        """The rows of several seen contexts, given as a matrix of ids in sorted order."""
        order = contexts.shape[1] + 1
        if (recent := self._recent.get(order)) and np.array_equal(recent[0], contexts):
            return recent[1]
        # The range lets the scan skip most of the table.
        which = f"JOIN _luna_asked USING ({id_columns(order - 1)}) WHERE w1 BETWEEN $1 AND $2 ORDER BY row, w{order}"
        span = contexts[[0, -1], 0].tolist() if len(contexts) else [0, 0]
        level = self._read(order, which, span, numbered_columns(contexts))
        if len(level.ids) < _RECENT_CELLS:
            self._recent[order] = contexts.copy(), level
        return level

    def of(self, ngrams: Ints) -> Ints:
        """The count of each n-gram in a matrix of known ids."""
        size, order = ngrams.shape
        found = np.zeros(size, np.int64)
        if order == 1 or self.worth_loading(order, 1 + size // 200):
            levels = self.levels(order)
            seen, cells = np.arange(size), ngrams[:, 0]
            for level in levels[1:]:
                cells = level.cells(cells, ngrams[seen, level.order - 1])
                seen, cells = seen[cells != MISSING], cells[cells != MISSING]
            found[seen] = levels[-1].counts[cells]
        else:
            query = f"SELECT row, count FROM _luna.counts_{order} JOIN _luna_asked USING ({id_columns(order)})"
            rows = self.session.arrays(query, _luna_asked=numbered_columns(ngrams))
            found[rows["row"]] = rows["count"]
        return found

    def levels(self, order: int, prepare: Callable[[Level], object] = id) -> list[Level]:
        """The whole tables up to an order, which are kept for later jobs. Each is finished while the next is read."""

        def finish(level: Level, contexts: Level | None) -> None:
            level.starts = _starts(contexts, level.counts) if contexts else level.starts
            prepare(level)

        if not self.is_loaded(order):
            levels, finishing = self._levels.copy(), []
            with ThreadPoolExecutor(self.session.threads) as pool:
                for n in range(len(levels) + 1, order + 1):
                    levels.append(self._read(n, "", []))
                    finishing.append(pool.submit(finish, levels[-1], levels[-2] if n > 1 else None))
            for level in finishing:
                level.result()
            self._levels = levels
        return self._levels[:order]

    def stretches(self, order: int, size: int) -> Iterator[tuple[list[Ints], Level]]:
        """A table above the first, in stretches of whole rows: the columns of their contexts, and their level."""
        table, start, repeated, wanted = f"_luna.counts_{order}", 0, 0, size
        session, between = self.session, "WHERE rowid >= ? AND rowid < ?"
        # Where orders share a table, one order's row ids have gaps.
        stop = session.value(f"SELECT coalesce(max(rowid) + 1, 0) FROM {table}")
        while start < stop:
            query = f"SELECT {id_columns(order)}, count, rowid FROM {table} {between}"
            *contexts, ids, counts, row_ids = session.arrays(query, [start, start + wanted]).values()
            starts = np.flatnonzero(np.any([np.diff(column, prepend=-1) != 0 for column in contexts], axis=0))
            if start + wanted >= stop:
                starts, row_ids = np.hstack([starts, len(ids)]), np.hstack([row_ids, stop])
            elif len(starts) <= 1:
                wanted *= 2
                continue
            cells = slice(starts[-1])
            repeats = np.zeros(0, counts.dtype)
            if order < self.settings.order:
                span = [repeated, repeated := repeated + int(np.count_nonzero(counts[cells] > 1))]
                repeats = session.arrays(f"SELECT continuations FROM _luna.repeats_{order} {between}", span)[
                    "continuations"
                ]
            yield [column[cells] for column in contexts], Level(order, starts, ids[cells], counts[cells], repeats.view)
            start, wanted = int(row_ids[starts[-1]]), size

    def _read(self, order: int, which: str, values: list[int], asked: dict[str, Ints] | None = None) -> Level:
        """The cells that the clause `which` picks: as one row, or as one for each row of `asked`."""
        kind = self._count_type

        # The level keeps `fetch`. If that held `self`, the cycle would keep a replaced file open.
        reader, lock = self._reader, self._connection_lock

        def fetch(columns: str, table: str) -> dict[str, Any]:
            with lock:
                query = f"SELECT {columns} FROM _luna.{table}_{order} {which}"
                return reader.arrays(query, values, **({"_luna_asked": asked} if asked else {}))

        found = fetch(f"w{order} AS id, count::{kind} AS count{', row' if asked else ''}", "counts")
        starts = found["row"].searchsorted(np.arange(len(asked["row"]) + 1)) if asked else [0, len(found["id"])]
        return Level(
            order,
            np.asarray(starts),
            found["id"],
            found["count"],
            lambda: fetch("continuations", "repeats")["continuations"],
        )


def numbered_columns(ngrams: Ints) -> dict[str, Ints]:
    columns = {f"w{place}": ids for place, ids in enumerate(ngrams.astype(np.int32).T.copy(), 1)}
    return columns | {"row": np.arange(len(ngrams))}


def _starts(contexts: Level, counts: Ints) -> Ints:
    """Where each context's row begins, without reading the context columns.

    Both tables have the same sort order, and a row's counts add up to the count of its context.
    """
    sizes = np.zeros(len(contexts.ids) + 1, counts.dtype)
    np.multiply(contexts.counts, contexts.order == 1 or contexts.ids > BOUNDARY, out=sizes[1:])
    # A context that is seen once has one cell. Only the others need a search.
    several, reached, totals = np.flatnonzero(sizes > 1), sizes.cumsum(dtype=sizes.dtype), running_totals(counts)
    sizes[several] = totals.searchsorted(reached[several]) - totals.searchsorted(reached[several - 1])
    return sizes.cumsum(out=sizes)
