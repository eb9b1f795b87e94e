"""A model's whole distribution after one context."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from luna_db.arrays import Floats, Ints
from luna_db.lm.draw import Wheel, mixture_wheel
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.smoothing import Smoother
from luna_db.settings import RARE

_CACHED_CELLS = 10_000_000


@dataclass
class _Layer:
    """One context length's part in the distribution."""

    ids: Ints
    own: Floats
    backoff: float

    @cached_property
    def cumulative(self) -> Floats:
        return np.concatenate([[0.0], self.own.cumsum()])


class Distributions:
    def __init__(self, counts: Counts, smoother: Smoother) -> None:
        self._counts = counts
        self._smoother = smoother
        self._layers: dict[tuple[int, ...], _Layer] = {}
        self._cells = 0

    def dense(self, context: Sequence[int]) -> Floats:
        """Indexed by id: the end comes first, and "unknown" last."""
        smoother, layers = self._smoother, self._after(context)
        if smoother.formula.recursive:
            result, layers = smoother.unigrams(self._counts.row(())).copy(), layers[1:]
        else:
            result = np.full(smoother.outcomes, smoother.floor)
        for layer in layers:
            seen = smoother.blend(layer.own, layer.backoff, result[layer.ids])
            result *= layer.backoff
            result[layer.ids] = seen
        return result

    def wheel(self, context: Sequence[int]) -> Wheel:
        """Draws as `dense` would without "unknown", but never builds it. For normalised smoothers only."""
        parts, weight = [], 1.0
        for layer in reversed(self._after(context)):
            parts.append((weight, layer.ids, layer.cumulative))
            weight *= layer.backoff
        return mixture_wheel(parts, weight * self._smoother.floor, self._smoother.outcomes - 1)

    def _after(self, context: Sequence[int]) -> list[_Layer]:
        """The layers of the context's endings, shortest first."""
        starts = range(len(context), -1, -1) if self._smoother.formula.recursive else [0]
        return [self._layer(tuple(context[start:])) for start in starts]

    def _layer(self, context: tuple[int, ...]) -> _Layer:
        if (layer := self._layers.get(context)) is None:
            row, smoother = self._counts.row(context), self._smoother
            if len(row.ids):
                kept = slice(int(row.ids[0] == RARE), None)
                layer = _Layer(
                    row.ids[kept], smoother.formula.own(row, 0, kept), float(smoother.formula.backoff(row, 0))
                )
            else:
                layer = _Layer(row.ids, np.zeros(0), smoother.formula.unseen_backoff)
            if self._cells > _CACHED_CELLS + smoother.outcomes:
                self._layers, self._cells = {}, 0
            self._layers[context] = layer
            self._cells += len(row.ids) + 40
        return layer
