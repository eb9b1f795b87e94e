"""The five smoothers. Each formula stands here once, and is fed a few rows or whole tables alike.

All have one shape: P(w | h) = own(hw) + backoff(h) × lower(w), where `lower` is the same model after a
shorter context, or a floor that every token shares. Arrays in, arrays out: nothing here sees the database.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from luna_db.arrays import Floats, Ints
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.levels import Level
from luna_db.settings import RARE


class Formula(Protocol):
    name: ClassVar[str]
    # Whether shorter contexts have a say, or only the longest.
    recursive: ClassVar[bool]
    # Whether its scores are probabilities, and whether they need no count of a pruned n-gram.
    normalised: ClassVar[bool]
    survives_pruning: ClassVar[bool]
    # The backoff weight of a context that never occurs.
    unseen_backoff: ClassVar[float]

    def own(self, level: Level, rows: Any, cells: Any) -> Any:
        """What seen n-grams earn by their own count. `rows` holds the row of each of `cells`."""

    def backoff(self, level: Level, rows: Any) -> Any:
        """The weight that seen contexts pass down."""


@dataclass(frozen=True)
class RawCounts:
    name: ClassVar[str] = "none"
    recursive: ClassVar[bool] = False
    normalised: ClassVar[bool] = True
    survives_pruning: ClassVar[bool] = False
    unseen_backoff: ClassVar[float] = 0.0

    def own(self, level: Level, rows: Any, cells: Any) -> Any:
        return level.counts[cells] / level.totals[rows]

    def backoff(self, level: Level, rows: Any) -> Any:
        return np.full(np.shape(rows), self.unseen_backoff)


@dataclass(frozen=True)
class StupidBackoff(RawCounts):
    name: ClassVar[str] = "stupid-backoff"
    recursive: ClassVar[bool] = True
    normalised: ClassVar[bool] = False
    unseen_backoff: ClassVar[float] = 0.4


@dataclass(frozen=True)
class AddK:
    name: ClassVar[str] = "add-k"
    recursive: ClassVar[bool] = False
    normalised: ClassVar[bool] = True
    survives_pruning: ClassVar[bool] = False
    unseen_backoff: ClassVar[float] = 1.0
    # k times the number of outcomes.
    added: float

    def own(self, level: Level, rows: Any, cells: Any) -> Any:
        return level.counts[cells] / (level.totals[rows] + self.added)

    def backoff(self, level: Level, rows: Any) -> Any:
        return self.added / (level.totals[rows] + self.added)


@dataclass(frozen=True)
class WittenBell:
    name: ClassVar[str] = "witten-bell"
    recursive: ClassVar[bool] = True
    normalised: ClassVar[bool] = True
    survives_pruning: ClassVar[bool] = False
    unseen_backoff: ClassVar[float] = 1.0

    def own(self, level: Level, rows: Any, cells: Any) -> Any:
        return level.counts[cells] / (level.totals[rows] + level.sizes[rows])

    def backoff(self, level: Level, rows: Any) -> Any:
        return level.sizes[rows] / (level.totals[rows] + level.sizes[rows])


@dataclass(frozen=True)
class KneserNey:
    name: ClassVar[str] = "kneser-ney"
    recursive: ClassVar[bool] = True
    normalised: ClassVar[bool] = True
    survives_pruning: ClassVar[bool] = True
    unseen_backoff: ClassVar[float] = 1.0
    # For each order from 1 to the model's, what is taken from a count of 0, 1, 2, and 3 or more.
    discounts: tuple[tuple[float, ...], ...]

    def own(self, level: Level, rows: Any, cells: Any) -> Any:
        adjusted = self._adjusted(level)[cells]
        return (adjusted - self._discount(level, adjusted)) / self._row_weight(level, rows, "total")

    def backoff(self, level: Level, rows: Any) -> Any:
        return self._row_weight(level, rows, "freed")

    def _adjusted(self, level: Level) -> Ints:
        return level.counts if level.order == len(self.discounts) else level.continuations

    def _discount(self, level: Level, adjusted: Ints) -> Floats:
        return np.array(self.discounts[level.order - 1]).take(adjusted, mode="clip")

    def _row_weight(self, level: Level, rows: Any, which: str) -> Any:
        """Each row's `total` of adjusted counts, or the share of it that is `freed` by the discounts."""

        def work_out() -> tuple[Ints, dict[str, Floats]]:
            adjusted = self._adjusted(level)
            numbers, cells, starts = level.rows_of_note((adjusted > 1) | (level.ids == RARE))
            # Every other row is one cell with a count of 1. They all share the first entry.
            kept, starts = np.hstack([1, adjusted.take(cells)]), np.hstack([0, starts + 1])
            # A pruned n-gram gives up its whole count.
            freed = np.where(np.hstack([False, level.ids.take(cells) == RARE]), kept, self._discount(level, kept))
            totals = np.add.reduceat(kept, starts, dtype=np.float64)
            return numbers, {"total": totals, "freed": np.add.reduceat(freed, starts) / totals}

        numbers, weights = level.remembered((self.name, level.order == len(self.discounts)), work_out)
        return weights[which].take(numbers[rows])


# How each formula is made from a file's counts, an order and `--k`.
SMOOTHERS: dict[str, Callable[[Counts, int, float], Formula]] = {
    RawCounts.name: lambda *_: RawCounts(),
    AddK.name: lambda counts, _, k: AddK(k * counts.width),
    WittenBell.name: lambda *_: WittenBell(),
    StupidBackoff.name: lambda *_: StupidBackoff(),
    KneserNey.name: lambda counts, order, _: KneserNey(counts.discounts(order)),
}


@dataclass(frozen=True)
class Smoother:
    """A formula at an order. `outcomes` is V: the types, the end and "unknown"."""

    formula: Formula
    order: int
    outcomes: int

    @property
    def floor(self) -> float:
        """What the shortest context passes its weight down to."""
        return 1 / self.outcomes if self.formula.unseen_backoff == 1 else 0.0

    def blend(self, own: Floats, backoff: Any, lower: Floats) -> Floats:
        """One step of the recursion."""
        passed = backoff * (lower if self.formula.recursive else self.floor)
        return np.asarray(own + passed if self.formula.normalised else np.where(own > 0, own, passed))

    def unigrams(self, level: Level) -> Floats:
        """The row after the empty context, indexed by id: the end comes first, and "unknown" last."""

        def work_out() -> Floats:
            own = np.hstack([self.formula.own(level, 0, slice(None)), 0])
            return self.blend(own, self.formula.backoff(level, 0), np.full(self.outcomes, self.floor))

        return level.remembered(self, work_out)
