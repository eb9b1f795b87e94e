"""A weighted sum of models that cut text alike. Its vocabulary is the union of theirs."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.arrays import Floats
from luna_db.errors import LunaError
from luna_db.lm.folding import Folding, every_id
from luna_db.lm.model import Batch, LanguageModel, Pace, Row, distributions, pace_of
from luna_db.lm.streaming import Feed, Slice
from luna_db.store.jobs import Progress
from luna_db.tokens.vocabulary import ListedVocabulary, Vocabulary, ids_among

States = tuple[Hashable, ...]
_ROUNDS, _SETTLED = 500, 1e-6


class Mixture:
    def __init__(self, name: str, models: Sequence[LanguageModel], weights: Floats) -> None:
        self.name, self._models, self._weights = name, models, weights
        self.order = max(filter(None, (getattr(model, "order", None) for model in models)), default=None)
        self.vocabulary = _union(models)
        self._ids = every_id(self.vocabulary.size)
        # For each model, its own id for each of ours.
        self._theirs = [
            np.hstack([0, ids_among(model.vocabulary.column, self.vocabulary.column), -1]) for model in models
        ]
        self._foldings = [
            Folding(ids % (model.vocabulary.size + 2)) for model, ids in zip(models, self._theirs, strict=True)
        ]

    def pace(self) -> Pace:
        return Pace.of_all(map(pace_of, self._models))

    def _probabilities(self, texts: Batch) -> Floats:
        """A row for each model."""
        return np.stack(
            [
                10 ** model.log_probs(Batch(ids[texts.ids].astype(np.int32), texts.offsets, texts.as_documents))
                * folding.shares[texts.ids]
                for model, ids, folding in zip(self._models, self._theirs, self._foldings, strict=True)
            ]
        )

    def log_probs(self, texts: Batch) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log10(self._weights @ self._probabilities(texts)))

    def start(self, prompt: list[int]) -> States:
        return tuple(model.start(ids[prompt].tolist()) for model, ids in zip(self._models, self._theirs, strict=True))

    def step(self, state: States, token: int) -> States:
        members = zip(self._models, self._theirs, state, strict=True)
        return tuple(model.step(own, int(ids[token])) for model, ids, own in members)

    def distribution(self, state: States) -> Row:
        return next(self.distributions([state]))

    def distributions(self, states: Sequence[Any]) -> Iterator[Row]:
        for rows in zip(*map(distributions, self._models, zip(*states, strict=True)), strict=True):
            total = np.zeros(len(self._ids))
            for model, folding, weight, row in zip(self._models, self._foldings, self._weights, rows, strict=True):
                whole = np.zeros(model.vocabulary.size + 2)
                whole[row.ids] = row.weights * (weight / row.total)
                total += folding.spread(whole)
            yield Row(self._ids, total)

    def tune(self, tables: Iterable[pa.Table], progress: Progress | None) -> None:
        """Take the weights that make some documents likeliest, by expectation-maximisation."""

        def predicted(part: Slice) -> Floats:
            return np.delete(self._probabilities(part.batch), part.batch.offsets[:-1], axis=1)

        found = np.hstack([some for _, some in Feed([self], True, progress).map(predicted, tables)])
        found, weights = found[:, found.any(axis=0)], self._weights
        for _ in range(_ROUNDS):
            before, weights = weights, weights * (found @ (1 / (weights @ found))) / found.shape[1]
            if np.abs(weights - before).max() < _SETTLED:
                break
        # Rounded, so that the name is this very model when it is typed.
        weights = np.round(weights, 3).clip(0.001)
        self.name = "+".join(f"{weight:g}*{model.name}" for weight, model in zip(weights, self._models, strict=True))
        self._weights = weights / weights.sum()


def _union(models: Sequence[LanguageModel]) -> Vocabulary:
    first, *others = (model.vocabulary for model in models)
    for model in models:
        if not first.cuts_like(model.vocabulary):
            raise LunaError(
                f"{models[0].name} and {model.name} cut text into different tokens, so they cannot be mixed. "
                "Mix models of one unit: to count in a pretrained model's, build with --unit hf:NAME."
            )
    if all(other is first for other in others):
        return first
    every = pc.unique(pa.concat_arrays([model.vocabulary.column for model in models]))
    return ListedVocabulary(first.session, every.sort())
