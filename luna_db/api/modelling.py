"""Questions that are put to a language model."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api import hints, vector_models
from luna_db.api.arguments import PathLike, listed
from luna_db.api.choosing import BUILT_IN, Choice, Model, one_of, several, smoother_of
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
            scores = streaming.scorer(scorer)
            if file is not None:
                tables = opened.other_text(file, None, options) or ()
                return choice.advised(feed.beside_documents(session, scores, scoring.SCORE_COLUMNS, tables))
            answer = feed.beside_texts(session, scores, typed)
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
    opened: OpenFile,
    path: PathLike,
    *,
    order: int | None = None,
    model: str | None = None,
    progress: Progress | None = None,
) -> DuckDBPyRelation:
    """Write Kneser-Ney as ARPA, or a model's word vectors. Returns `ngram_order, ngrams`, or `tokens, dimensions`."""
    from luna_db.lm.arpa import writing

    opened.check_output(path := user_path(path))
    if model not in (None, "kneser-ney"):
        return _export_vectors(opened, path, model, order)
    if model is None and path.suffix.lower() == ".vec":
        raise LunaError(f"{path.name} is a name for word vectors. Say whose with --model, or name an .arpa file.")
    smoother = ngram_model(opened.counts, "kneser-ney", order).smoother
    check_same_kind(path, "an ARPA file", rb"(?m)^\\data\\")
    return opened.advised(writing.export(opened.counts, smoother, path, progress), hints.export)


def _export_vectors(opened: OpenFile, path: Path, model: str, order: int | None) -> DuckDBPyRelation:
    if model in BUILT_IN:
        raise LunaError(
            f"export writes kneser-ney or a trained model's word vectors, and not {model}. Give one of those."
        )
    vectors = vector_models.words(opened, model)
    if order is not None or ".arpa" in path.suffixes:
        raise LunaError(
            f"{model} is written as word vectors, and not as ARPA. Name a file such as {model}.vec, with no --order."
        )
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx"):
        raise LunaError(
            f"export writes the word2vec text format, so name a file such as {model}.vec. For a table, save the view "
            "word_vectors with luna sql and --output."
        )
    check_same_kind(path, "a file of word vectors", rb"\A\d+ \d+\r?\n\S+ -?\d")
    answer = opened.database.table({"tokens": "BIGINT", "dimensions": "INTEGER"}, *zip(vectors.export(path)))
    return vector_models.advised(opened, answer, model)
