"""Train models into the file, list them and delete them."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.choosing import BUILT_IN
from luna_db.api.open_file import OpenFile
from luna_db.display import decimal, plural
from luna_db.errors import LunaError, require_text
from luna_db.extras import require_extra
from luna_db.recipe import NETWORKS, Recipe, not_for
from luna_db.store import models as stored
from luna_db.store.models import Check
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from luna_db.lm.learning import Outcome, Report, Tested
    from luna_db.store.jobs import Progress

_LEAST_TOKENS = 10
_FEW_FOR_VECTORS, _FEW_TESTED = 200_000, 30


@dataclass
class Trained:
    """The receipt of `train`."""

    name: str
    recipe: Recipe
    device: str
    parameters: int
    # How many types have an embedding of their own.
    types: int
    epochs: float | None
    seconds: float
    # The learning curve, and the point of it whose weights were kept. svd and word2vec have none.
    checks: Sequence[Check]
    best: Check | None
    interrupted: bool
    # For dan: how it did, how many documents it learnt from, and how many had no label.
    tested: Tested | None
    documents: int
    unlabelled: int
    hints: list[str] = field(default_factory=list)


def train(
    opened: OpenFile,
    kind: str,
    *,
    name: str | None = None,
    label: str | None = None,
    cbow: bool = False,
    minutes: float | None = None,
    epochs: float | None = None,
    seed: int = 0,
    device: str | None = None,
    width: int | None = None,
    layers: int | None = None,
    context: int | None = None,
    vocabulary: int | None = None,
    min_count: int | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    dropout: float | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Trained:
    """Train a language model, word vectors or a classifier, and store it in the file. Returns a receipt."""
    settings, tokens = opened.settings, opened.database.totals.tokens
    settings.require_documents("train")
    if tokens < _LEAST_TOKENS:
        raise LunaError(f"this corpus has fewer than {_LEAST_TOKENS} tokens, which is too few to learn from. Add text.")
    chosen = {"width": width, "layers": layers, "context": context, "vocabulary": vocabulary, "min_count": min_count}
    chosen |= {"batch": batch, "seed": seed, "cbow": bool(cbow) or None}
    rates = {"learning_rate": learning_rate, "dropout": dropout, "minutes": minutes, "epochs": epochs}
    recipe = Recipe.for_corpus(kind, tokens, wordlike=settings.rule.wordlike, label=label, **chosen, **rates)
    if kind == "dan":
        columns = {name.lower(): name for name in opened.database.relation("FROM documents").columns}
        if (column := columns.get(str(label).lower()) if label is not None else None) is None:
            fault = "dan learns a column. Name it with --label" if label is None else f"--label cannot be {label!r}"
            raise LunaError(f"{fault}. The documents' columns are {', '.join(columns.values())}.")
        recipe = replace(recipe, label=column)
    name = kind if name is None else require_text(name)
    if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name in BUILT_IN:
        raise LunaError(f"--name cannot be {name!r}. Use letters, digits, _ . and -, and not a built-in model's name.")
    trainer, where = _trainer(kind, device)
    if (taken := name in stored.names(opened.database)) and not force:
        raise LunaError(f"this file already has a model named {name}. Replace it with --force, or give another --name.")
    with _changing(opened, [name] * taken, progress) as (session, folder):
        started = time.perf_counter()
        outcome = trainer(session, recipe, folder, _Reporter(progress))
        model, seconds = outcome.stored(name, recipe, Vocabulary(session)), time.perf_counter() - started
        accuracy = outcome.tested.accuracy if outcome.tested else None
        stored.write(session, model, outcome.checks, outcome.epochs, seconds, accuracy)
    receipt = Trained(
        name,
        recipe,
        where,
        model.parameters,
        int((model.classes != stored.NO_ROW).sum()),
        outcome.epochs,
        seconds,
        outcome.checks,
        stored.best_of(outcome.checks),
        outcome.interrupted,
        outcome.tested,
        outcome.documents,
        outcome.unlabelled,
    )
    receipt.hints += _advice(receipt, tokens)
    return receipt


def _trainer(kind: str, device: str | None) -> tuple[Callable[[Session, Recipe, Path, Report], Outcome], str]:
    """What trains a kind, and on which device."""
    if kind in NETWORKS:
        require_extra("neural", "train", "torch")
        from luna_db.lm.neural import trained
        from luna_db.lm.neural.model import device_named

        return partial(trained.train, device=(where := device_named(device))), str(where)
    if device not in (None, "cpu"):
        raise not_for(kind, "device", NETWORKS)
    if kind == "word2vec":
        require_extra("neural", "word2vec, which runs on Python up to 3.13,", "gensim")
    return import_module(f"luna_db.vectors.{kind}").train, "cpu"


def _advice(receipt: Trained, tokens: int) -> Iterator[str]:
    recipe, read, tested = receipt.recipe, receipt.epochs, receipt.tested
    if recipe.minutes and read is not None and read < min(recipe.epochs, 1) and not receipt.interrupted:
        yield f"time ran out after {read:.1%} of the corpus. For a better model, raise --minutes."
    if recipe.kind in ("svd", "word2vec") and tokens < _FEW_FOR_VECTORS:
        yield f"vectors from {tokens:,} tokens are rough. Neighbours need about a million, and analogies ten."
    if recipe.kind == "dan" and not tested:
        yield "there are too few distinct documents to spare any for a test, so its accuracy is unknown."
    elif tested and tested.documents < _FEW_TESTED:
        yield f"an accuracy on {plural(tested.documents, 'document')} is mostly chance. More labelled text would tell."
    elif tested and tested.accuracy <= tested.baseline:
        yield "that is no better than always giving the commonest label, so the text may say little about it."


def models(opened: OpenFile, *, delete: str | None = None, progress: Progress | None = None) -> DuckDBPyRelation:
    """`model, kind, parameters, stale` and more for each trained model, after any to `delete` has gone."""
    if delete is not None:
        stored.require(opened.database, require_text(delete))
        with _changing(opened, [delete], progress) as (session, _):
            stored.delete(session, delete)
    rows = stored.listed(opened.database, ", ".join(stored.COLUMNS))
    answer = opened.database.table(stored.COLUMNS, *(list(zip(*rows, strict=True)) or [()] * len(stored.COLUMNS)))
    return opened.advised(answer, hints.models)


@contextmanager
def _changing(opened: OpenFile, without: list[str], progress: Progress | None) -> Iterator[tuple[Session, Path]]:
    """The corpus to write to, and a folder for scratch files."""
    from luna_db.build import files

    opened.loaded_models.clear()
    if (database := opened.database).path is None:
        yield database, database.scratch
        return
    with files.amending(opened.for_replacing(), files.Work(opened.resources, progress), without) as draft:
        yield draft


class _Reporter:
    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._first: tuple[float, float] | None = None

    def __call__(self, done: float, epochs: float | None, checks: list[Check]) -> None:
        if self._progress is None:
            return
        started, at_first = self._first = self._first or (time.perf_counter(), done)
        step = "Factoring" if epochs is None else f"Epoch {int(epochs) + (done < 1 or epochs % 1 > 0.01)}"
        step += f", perplexity {decimal(checks[-1].perplexity)}" if checks else ""
        if done > at_first:
            left = round((time.perf_counter() - started) * (1 - done) / (done - at_first))
            step += f", {left // 60}:{left % 60:02} left"
        self._progress(step, done, 1)
