"""Train models into the file, list them and delete them."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.choosing import BUILT_IN
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError, require_text
from luna_db.extras import require_extra
from luna_db.lm.recipe import Recipe
from luna_db.store import models as stored
from luna_db.store.models import Check
from luna_db.store.session import Session

if TYPE_CHECKING:
    from luna_db.store.jobs import Progress

_LEAST_TOKENS = 10


@dataclass
class Trained:
    """The receipt of `train`."""

    name: str
    recipe: Recipe
    device: str
    parameters: int
    # The learning curve, and the point of it whose weights were kept.
    checks: Sequence[Check]
    best: Check
    interrupted: bool
    hints: list[str] = field(default_factory=list)


def train(
    opened: OpenFile,
    kind: str,
    *,
    name: str | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    seed: int = 0,
    device: str | None = None,
    width: int | None = None,
    layers: int | None = None,
    context: int | None = None,
    vocabulary: int | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    dropout: float | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Trained:
    """Train an nnlm, rnn, lstm or gpt, and store it in the file. Returns a receipt."""
    settings, tokens = opened.settings, opened.database.totals.tokens
    settings.require_documents("train")
    if tokens < _LEAST_TOKENS:
        raise LunaError(f"this corpus has fewer than {_LEAST_TOKENS} tokens, which is too few to learn from. Add text.")
    sizes = {"width": width, "layers": layers, "context": context, "vocabulary": vocabulary, "batch": batch}
    rates = {"learning_rate": learning_rate, "dropout": dropout, "minutes": minutes, "epochs": epochs, "seed": seed}
    recipe = Recipe.for_corpus(kind, tokens, wordlike=settings.rule.wordlike, **sizes, **rates)
    name = kind if name is None else require_text(name)
    if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name in BUILT_IN:
        raise LunaError(f"--name cannot be {name!r}. Use letters, digits, _ . and -, and not a built-in model's name.")
    require_extra("neural", "train", "torch")
    from luna_db.lm.neural import trained
    from luna_db.lm.neural.model import device_named

    where = device_named(device)
    if (taken := name in stored.names(opened.database)) and not force:
        raise LunaError(f"this file already has a model named {name}. Replace it with --force, or give another --name.")
    with _changing(opened, [name] * taken, progress) as (session, folder):
        model, interrupted = trained.train(session, name, recipe, where, folder, _Reporter(progress))
        stored.write(session, model)
    receipt = Trained(name, recipe, str(where), model.parameters, model.checks, model.best, interrupted)
    if (read := model.checks[-1].epochs) < 1 and epochs is None and not interrupted:
        receipt.hints.append(f"time ran out after {read:.1%} of the corpus. For a better model, raise --minutes.")
    return receipt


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

    def __call__(self, done: float, epochs: float, checks: list[Check]) -> None:
        if self._progress is None:
            return
        started, at_first = self._first = self._first or (time.perf_counter(), done)
        step = f"Epoch {int(epochs) + 1}" + (f", perplexity {checks[-1].perplexity:,.1f}" if checks else "")
        if done > at_first:
            left = round((time.perf_counter() - started) * (1 - done) / (done - at_first))
            step += f", {left // 60}:{left % 60:02} left"
        self._progress(step, done, 1)
