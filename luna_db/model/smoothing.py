"""The five smoothers. Each formula stands here once, and is fed a few rows or whole tables alike.

All have one shape: P(w | h) = own(hw) + backoff(h) × lower(w), where `lower` is the same model after a
shorter context, or a floor that every token shares. Arrays in, arrays out: nothing here sees the database.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luna_db.model.levels import Level
from luna_db.model.search import Ints
from luna_db.settings import RARE

SMOOTHERS = ("none", "add-k", "witten-bell", "stupid-backoff", "kneser-ney")
STUPID_PENALTY = 0.4

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Smoother:
    name: str
    order: int
    # V: the types, the end and "unknown".
    outcomes: int
    k: float = 1.0
    # For each order from 1, what Kneser-Ney takes from a count of 0, 1, 2, and 3 or more.
    discounts: tuple[tuple[float, ...], ...] = ()

    @property
    def recursive(self) -> bool:
        """Whether shorter contexts have a say, or only the longest."""
        return self.name not in ("none", "add-k")

    @property
    def normalised(self) -> bool:
        """Whether its scores are probabilities."""
        return self.name != "stupid-backoff"

    @property
    def floor(self) -> float:
        return 0.0 if self.name in ("none", "stupid-backoff") else 1 / self.outcomes

    @property
    def unseen_backoff(self) -> float:
        """The backoff weight of a context that never occurs."""
        return {"none": 0.0, "stupid-backoff": STUPID_PENALTY}.get(self.name, 1.0)

    def own(self, level: Level, rows: Any, cells: Any) -> Floats:
        """What seen n-grams earn by their own count. `rows` holds the row of each of `cells`."""
        if self.name == "kneser-ney":
            adjusted = self._adjusted(level)[cells]
            return np.asarray((adjusted - self._discount(level, adjusted)) / self._divisor(level, rows))
        return np.asarray(level.counts[cells] / self._divisor(level, rows))

    def backoff(self, level: Level, rows: Any) -> Floats:
        """The weight that seen contexts pass down."""
        match self.name:
            case "add-k":
                spare = self.k * self.outcomes
            case "witten-bell":
                spare = level.sizes[rows]
            case "kneser-ney":
                return self._row_weight(level, rows, "freed")
            case _:
                return np.full(np.shape(rows), self.unseen_backoff)
        return np.asarray(spare / self._divisor(level, rows))

    def blend(self, own: Floats, backoff: Any, lower: Floats) -> Floats:
        passed = backoff * (lower if self.recursive else self.floor)
        return np.asarray(own + passed if self.normalised else np.where(own > 0, own, passed))

    def unigrams(self, level: Level) -> Floats:
        """The row after the empty context, indexed by id: the end comes first, and "unknown" last."""

        def work_out() -> Floats:
            own = np.hstack([self.own(level, 0, slice(None)), 0])
            return self.blend(own, self.backoff(level, 0), np.full(self.outcomes, self.floor))

        return level.remembered(self, work_out)

    def _divisor(self, level: Level, rows: Any) -> Any:
        match self.name:
            case "add-k":
                return level.totals[rows] + self.k * self.outcomes
            case "witten-bell":
                return level.totals[rows] + level.sizes[rows]
            case "kneser-ney":
                return self._row_weight(level, rows, "total")
        return level.totals[rows]

    def _adjusted(self, level: Level) -> Ints:
        return level.counts if level.order == self.order else level.continuations

    def _discount(self, level: Level, adjusted: Ints) -> Floats:
        return np.array(self.discounts[level.order - 1]).take(adjusted, mode="clip")

    def _row_weight(self, level: Level, rows: Any, which: str) -> Floats:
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

        numbers, weights = level.remembered(("kneser-ney", level.order == self.order), work_out)
        return np.asarray(weights[which].take(numbers[rows]))
