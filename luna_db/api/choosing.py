"""What `--model` names: a smoother, a trained model, a file, a pretrained model, or a mixture of them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.arguments import PathLike, reader
from luna_db.api.open_file import HasFile, OpenFile
from luna_db.errors import LunaError, require_choice, require_text
from luna_db.extras import require_extra
from luna_db.ingest.options import ReadOptions
from luna_db.lm.model import LanguageModel
from luna_db.lm.ngram import unbounded
from luna_db.lm.ngram.model import ngram_model
from luna_db.lm.ngram.smoothing import SMOOTHERS
from luna_db.recipe import NETWORKS, uses
from luna_db.store import models
from luna_db.store.database import Database
from luna_db.store.outputs import is_database
from luna_db.store.workspace import user_path

if TYPE_CHECKING:
    from luna_db.lm.mixture import Mixture
    from luna_db.lm.neural.model import NeuralModel
    from luna_db.store.jobs import Progress

Model = PathLike | HasFile | LanguageModel
BUILT_IN = (*SMOOTHERS, unbounded.NAME)
_TERM = re.compile(r"\s*(?:([^*]*?)\s*\*)?\s*(.*?)\s*", re.DOTALL)


def one_of(model: Model | None, smoothing: str | None, usual: str) -> Model:
    if smoothing is not None:
        require_choice("--smoothing", smoothing, SMOOTHERS)
        if model is not None:
            raise LunaError("--smoothing and --model both choose the model. Give one, or a mixture: kneser-ney+lstm")
    return smoothing or usual if model is None else model


def several(model: Model | Iterable[Model] | None) -> list[Model]:
    if isinstance(model, Iterable) and not isinstance(model, str):
        return list(model)
    return [] if model is None else [model]


def smoother_of(model: Model) -> str | None:
    return model if isinstance(model, str) and model in SMOOTHERS else None


def name_of(named: PathLike) -> str:
    return require_text(os.fspath(named) if isinstance(named, os.PathLike) else named)


def not_trained(kind: str) -> LunaError:
    command = f"luna train DB {kind}{' --label COLUMN' * (kind == 'dan')}"
    return LunaError(f"no {kind} has been trained in this file. Make one with: {command}")


def wrong_kind(name: str, kind: str, lack: str) -> LunaError:
    return LunaError(f"the model {name} {lack}. Choose another, or use this one with: {uses(name, kind)}")


def trained_network(opened: OpenFile, name: str) -> NeuralModel:
    require_extra("neural", f"--model {name}", "torch")
    from luna_db.lm.neural import trained

    def load() -> NeuralModel:
        with models.reading(opened.database, name) as stored:
            return trained.load(stored, opened.counts.vocabulary)

    return opened.kept(name, None, load)


class Choice(ExitStack):
    """The models of one question. Other databases that they rest on stay open until it is left."""

    def __init__(
        self,
        opened: OpenFile,
        k: float = 1.0,
        tune: Any = None,
        options: ReadOptions | None = None,
        progress: Progress | None = None,
    ) -> None:
        super().__init__()
        self._opened, self._k, self._progress = opened, k, progress
        self._tune, self._options = tune, options or ReadOptions()
        self._mixtures: list[Mixture] = []
        # Of the models so far: whether any takes an order, or is this corpus's counts; and which were trained on it.
        self._ordered = self.memorised = False
        self.trained: list[str] = []

    def one(self, named: Model, order: int | None, *, shorten: bool = False, any_order: bool = False) -> LanguageModel:
        return self.several([named], [order], shorten=shorten, any_order=any_order)[0][1]

    def several(
        self, names: Iterable[Model], orders: list[int | None], *, shorten: bool = False, any_order: bool = False
    ) -> list[tuple[Model, LanguageModel]]:
        """Each model at each order, or once if it takes none."""
        chosen = []
        for named in names:
            for order in orders:
                self._ordered = False
                chosen.append((named, self._model(named, order, shorten=shorten)))
                if not self._ordered:
                    break
                any_order = True
        if chosen and not any_order and orders != [None]:
            raise LunaError(f"--order is for a smoother, and {chosen[0][1].name} has none. Leave it out.")
        if self._tune is not None:
            if not self._mixtures:
                raise LunaError("--tune fits the weights of a mixture. Give one, such as --model kneser-ney+lstm.")
            tables = list(
                reader(self._tune, None, self._options, self._opened.path).tables(self._opened.database.scratch)
            )
            for mixture in self._mixtures:
                mixture.tune(tables, self._progress)
        return chosen

    def advised(self, answer: DuckDBPyRelation) -> DuckDBPyRelation:
        """Add what should be known of the models to an answer's hints."""
        notes = hints.stale(self._opened, self.trained)
        if self._tune is not None:
            notes += [f"the fitted mixture is {mixture.name}" for mixture in self._mixtures]
            notes.append("those weights are sound only if no member has learnt from the text of --tune.")
        return self._opened.noted(answer, notes)

    def _model(self, named: Model, order: int | None, *, shorten: bool = False) -> LanguageModel:
        if isinstance(named, HasFile):
            return self._counts_of(named._opened, str(named._opened.path or "another corpus"), order)
        if hasattr(named, "log_probs"):
            return named  # type: ignore[return-value]
        name = name_of(named)
        opened, typed = self._opened, isinstance(named, str)
        if typed and name in BUILT_IN:
            self.memorised = True
            if name == unbounded.NAME:
                return unbounded.Unbounded(opened.counts)
            self._ordered = True
            return ngram_model(opened.counts, name, order, self._k, shorten=shorten)
        stored = dict(models.listed(opened.database, "model, kind"))
        if typed and name in stored:
            if stored[name] not in NETWORKS:
                raise wrong_kind(name, stored[name], "is no language model")
            self.trained += [name] * (name not in self.trained)
            return trained_network(opened, name)
        if name and os.path.exists(path := user_path(name)):  # noqa: PTH110 (Path.exists raises on a long text)
            return self._at(name, path, order)
        if typed and re.search("[+*]", name):
            return self._mixture(name, order)
        if typed and name.startswith("hf:"):
            return self._opened.kept(name, None, lambda: self._pretrained(name, None))
        if name in NETWORKS:
            raise not_trained(name)
        known = ", ".join([*BUILT_IN, *(other for other, kind in stored.items() if kind in NETWORKS)])
        raise LunaError(
            f"there is no model or file named {name!r}. Choose one of {known}; or give an ARPA file, another "
            "database, hf:NAME, a pretrained model's folder, or a mixture such as kneser-ney+lstm."
        )

    def _at(self, name: str, path: Path, order: int | None) -> LanguageModel:
        if path.is_dir():
            return self._opened.kept(name, path, lambda: self._pretrained(name, path))
        if is_database(path):
            resources = self._opened.resources
            return self._counts_of(
                self.enter_context(closing(OpenFile(Database.open(path, resources), resources))), name, order
            )
        from luna_db.lm.arpa import reading

        return self._opened.kept(name, path, lambda: reading.read(name, path, self._opened.database, self._progress))

    def _counts_of(self, other: OpenFile, name: str, order: int | None) -> LanguageModel:
        own = self._opened
        self.memorised |= other is own or bool(other.path and own.path and other.path.samefile(own.path))
        self._ordered, model = True, ngram_model(other.counts, "kneser-ney", order)
        model.name = name
        return model

    def _pretrained(self, name: str, folder: Path | None) -> LanguageModel:
        require_extra("neural", f"--model {name}", "torch", "transformers")
        from luna_db.lm.neural import pretrained

        return pretrained.load(name, folder, self._opened.database)

    def _mixture(self, name: str, order: int | None) -> LanguageModel:
        from luna_db.lm.mixture import Mixture

        terms = [found.groups() for found in map(_TERM.fullmatch, name.split("+")) if found]
        if len(terms) < 2 or not all(member and "*" not in member for _, member in terms):
            raise LunaError(
                f"--model cannot be {name!r}. Write a mixture as kneser-ney+lstm, or 0.3*kneser-ney+0.7*lstm."
            )
        for _, member in terms:
            if member in ("none", "stupid-backoff"):
                raise LunaError(
                    f"the rows of {member} need not add up to 1, so it cannot be mixed. Try {unbounded.NAME}."
                )
        weights = _weights(name, [weight for weight, _ in terms])
        self._mixtures.append(Mixture(name, [self._model(member, order) for _, member in terms], weights))
        return self._mixtures[-1]


def _weights(name: str, typed: list[str | None]) -> Any:
    """Those that are left out share what the others leave. If none is, they are scaled to add up to 1."""
    try:
        weights = np.array([0 if weight is None else float(weight) for weight in typed], float)
    except ValueError:
        weights = np.zeros(len(typed))
    if missing := [place for place, weight in enumerate(typed) if weight is None]:
        weights[missing] = (1 - weights.sum()) / len(missing)
    if not ((weights > 0).all() and np.isfinite(weights.sum())):
        raise LunaError(
            f"each weight of {name} must be a number above 0 before its model, as in 0.3*lstm, "
            "and leave some for the others."
        )
    return weights / weights.sum()
