"""Fetch counts by ids: one row for a small job, whole tables for a large one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from luna_db.model.levels import Ints, Level, one_row
from luna_db.model.rental import Rental
from luna_db.model.vocabulary import Vocabulary
from luna_db.settings import BOUNDARY
from luna_db.store.session import Session
from luna_db.store.statements import numbered


class Counts:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.settings = session.settings
        self.vocabulary = Vocabulary(session)
        self._levels: list[Level] = []
        self._rental = Rental(rows_per_query=20_000)

    @cached_property
    def width(self) -> int:
        return self.vocabulary.size + 2

    @cached_property
    def tokens(self) -> int:
        tokens: int = self.session.value("SELECT total FROM _luna.orders WHERE ngram_order = 1")
        return tokens

    @cached_property
    def _cells(self) -> list[int]:
        return [cells for (cells,) in self.session.rows("SELECT cells FROM _luna.orders ORDER BY ngram_order")]

    def worth_loading(self, order: int, queries: int = 1) -> bool:
        return self._rental.should_load(sum(self._cells[len(self._levels) : order]), queries)

    def row(self, context: Sequence[int]) -> Level:
        """What follows a context that is shorter than the stored order. An unseen one has no cells."""
        order = len(context) + 1
        if self.worth_loading(order):
            levels, cell = self.levels(order), 0
            for level, token in zip(levels, context, strict=False):
                cell = level.cell(cell, token)
            return levels[-1].row(cell)
        where = numbered("w# = $#", range(1, order), " AND ") or "true"
        return one_row(order, *self._read(order, where, context), self.width)

    def levels(self, order: int) -> list[Level]:
        """The whole tables up to an order. They are kept for later jobs."""
        while len(self._levels) < order:
            n = len(self._levels) + 1
            ids, counts = self._read(n, "true", ())
            starts = _starts(self._levels[-1], counts) if n > 1 else np.array([0, len(ids)])
            self._levels.append(Level(n, starts, ids, counts, self.width))
        return self._levels[:order]

    def _read(self, order: int, where: str, values: Sequence[int]) -> tuple[Ints, Ints]:
        kind = "INTEGER" if self.tokens < 2**30 else "BIGINT"
        found = self.session.run(
            f"SELECT w{order} AS id, count::{kind} AS count FROM _luna.counts_{order} WHERE {where}",
            list(values),
        ).fetchnumpy()
        return found["id"], found["count"]


def _starts(contexts: Level, counts: Ints) -> Ints:
    """Where each context's row begins, without reading the context columns.

    Both tables have the same sort order, and a row's counts add up to the count of its context.
    """
    continued = contexts.counts if contexts.order == 1 else contexts.counts * (contexts.ids != BOUNDARY)
    ends = np.cumsum(counts, dtype=np.int64).searchsorted(np.cumsum(continued, dtype=np.int64), "right")
    return np.concatenate([[0], ends])
