"""Questions that are put to a language model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.arguments import PathLike, listed
from luna_db.api.choosing import Choice, Model, one_of, several, smoother_of
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError
from luna_db.ingest.options import Reading, is_frame, read_options
from luna_db.lm import sampling, scoring
from luna_db.lm.draw import Shaping
from luna_db.lm.ngram.model import ngram_model
from luna_db.store.outputs import check_same_kind
from luna_db.store.workspace import user_path
from luna_db.tokens.vocabulary import FEW_CHARACTERS

if TYPE_CHECKING:
    from luna_db.store.jobs import Progress


def sample(
    opened: OpenFile,
    *,
    prompt: str | None = None,
    at_start: bool = False,
    length: int = 100,
    n: int = 1,
    seed: int | None = None,
    order: int | None = None,
    greedy: bool = False,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
    smoothing: str | None = None,
    k: float = 1.0,
    model: Model | None = None,
    tune: Any = None,
) -> DuckDBPyRelation:
    """`text, stop, cycle` for each of `n` generated texts. By default they follow the raw counts."""
    named = one_of(model, smoothing, "none")
    if order is None and smoother_of(named) and opened.settings.rule.wordlike:
        order = min(opened.settings.order, 3)  # longer contexts mostly recite the corpus
    request = sampling.Request(prompt or "", at_start, length, n, seed, greedy, Shaping(temperature, top_k, top_p))
    with Choice(opened, k, tune) as choice:
        columns = sampling.sample(choice.one(named, order, shorten=True), request)
        return choice.advised(opened.database.table(sampling.COLUMNS, *columns))


def sparsity(
    opened: OpenFile,
    against: Any = None,
    *,
    texts: Any = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> DuckDBPyRelation:
    """How empty each order's table is. `unseen_share` is measured on `against`, `texts` or the holdout."""
    tables = opened.other_text(against, texts, read_options(reading))
    if against is not None or texts is not None:
        opened.settings.require_unpruned("--against")
    if tables is None or opened.settings.pruned:
        return opened.database.relation("FROM sparsity()")
    from luna_db.lm.ngram import coverage

    return coverage.sparsity_against(opened.counts, tables, progress)


def score(
    opened: OpenFile,
    texts: str | Iterable[str] | None = None,
    *,
    file: Any = None,
    order: int | None = None,
    smoothing: str | None = None,
    k: float = 1.0,
    model: Model | None = None,
    tune: Any = None,
    as_document: bool = False,
    explain: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> DuckDBPyRelation:
    """`text, log10_probability, tokens, unknown, perplexity` for each text, or each document of `file`."""
    session, options = opened.database, read_options(reading)
    if file is None and is_frame(texts):
        texts, file = None, texts
    if (texts is None) == (file is None):
        raise LunaError("score needs either some texts or --file. Give one of them.")
    if explain and file is not None:
        raise LunaError("--explain is for texts that you type, not for --file. Pass the one that interests you.")
    opened.accounts, typed = [], [] if texts is None else listed(texts)
    with Choice(opened, k, tune, options, progress) as choice:
        scorer = choice.one(one_of(model, smoothing, "kneser-ney"), order)
        if file is None and (explain or sum(map(len, typed)) < FEW_CHARACTERS):
            columns, work = (
                (scoring.EXPLAIN_COLUMNS, scoring.explain) if explain else (scoring.SCORE_COLUMNS, scoring.score)
            )
            answer = session.table(columns, *work(scorer, typed, as_documents=as_document))
        else:
            from luna_db.lm import streaming

            feed = streaming.Feed([scorer], as_document, progress)
            if file is not None:
                tables = opened.other_text(file, None, options) or ()
                return choice.advised(streaming.score_documents(session, feed, tables))
            answer = streaming.score_texts(session, feed, typed)
        opened.advised(answer, hints.score, scorer, typed, as_documents=as_document, explain=explain)
        return choice.advised(answer)


def evaluate(
    opened: OpenFile,
    inputs: Any = None,
    *,
    texts: Any = None,
    order: int | Iterable[int] | None = None,
    smoothing: str | Iterable[str] | None = None,
    k: float = 1.0,
    model: Model | Iterable[Model] | None = None,
    tune: Any = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> DuckDBPyRelation:
    """Perplexity and bits per byte for each model and order, on `inputs`, `texts` or the holdout."""
    from luna_db.lm import evaluation, streaming

    orders: list[int | None] = list(order) if isinstance(order, Iterable) else [order]
    smoothers = listed(smoothing if smoothing is not None else () if model is not None else "kneser-ney")
    names = [*(one_of(None, name, name) for name in smoothers), *several(model)]
    if not (names and orders):
        raise LunaError("there is no model to evaluate. Give at least one order and one smoother.")
    if (tables := opened.other_text(inputs, texts, options := read_options(reading))) is None:
        raise LunaError("no documents are held out. Give some text, or build with a large enough --holdout.")
    with Choice(opened, k, tune, options, progress) as choice:
        chosen = choice.several(names, orders)
        feed = streaming.Feed([one for _, one in chosen], True, progress)
        answer = evaluation.evaluate(opened.database, feed, tables, [smoother_of(named) for named, _ in chosen])
        return choice.advised(opened.advised(answer, hints.evaluate, feed.models))


def export(
    opened: OpenFile, path: PathLike, *, order: int | None = None, progress: Progress | None = None
) -> DuckDBPyRelation:
    """Write the Kneser-Ney model as ARPA. Returns `ngram_order, ngrams` for what was written."""
    from luna_db.lm.arpa import writing

    counts = opened.counts
    smoother, path = ngram_model(counts, "kneser-ney", order).smoother, user_path(path)
    opened.check_output(path)
    check_same_kind(path, "an ARPA file", rb"(?m)^\\data\\")
    return opened.advised(writing.export(counts, smoother, path, progress), hints.export)
