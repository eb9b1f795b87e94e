"""Questions that use the counts as a language model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.arguments import PathLike, listed
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError
from luna_db.ingest.options import Reading, is_frame, read_options
from luna_db.lm import sampling, scoring
from luna_db.lm.draw import Shaping
from luna_db.lm.model import LanguageModel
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
    smoothing: str = "none",
    k: float = 1.0,
    model: LanguageModel | None = None,
) -> DuckDBPyRelation:
    """`text, stop, cycle` for each of `n` generated texts."""
    if order is None and opened.settings.rule.wordlike:
        order = min(opened.settings.order, 3)  # longer contexts mostly recite the corpus
    counts = opened.counts
    model = model or ngram_model(counts, smoothing, order, k, shorten=True)
    request = sampling.Request(prompt or "", at_start, length, n, seed, greedy, Shaping(temperature, top_k, top_p))
    return counts.session.table(sampling.COLUMNS, *sampling.sample(model, request))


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
    smoothing: str = "kneser-ney",
    k: float = 1.0,
    model: LanguageModel | None = None,
    as_document: bool = False,
    explain: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> DuckDBPyRelation:
    """`text, log10_probability, tokens, unknown, perplexity` for each text, or each document of `file`."""
    counts = opened.counts
    model, options = model or ngram_model(counts, smoothing, order, k), read_options(reading)
    if file is None and is_frame(texts):
        texts, file = None, texts
    if (texts is None) == (file is None):
        raise LunaError("score needs either some texts or --file. Give one of them.")
    if explain and file is not None:
        raise LunaError("--explain is for texts that you type, not for --file. Pass the one that interests you.")
    opened.accounts, typed = [], [] if texts is None else listed(texts)
    if file is None and (explain or sum(map(len, typed)) < FEW_CHARACTERS):
        columns, work = (
            (scoring.EXPLAIN_COLUMNS, scoring.explain) if explain else (scoring.SCORE_COLUMNS, scoring.score)
        )
        answer = counts.session.table(columns, *work(model, typed, as_documents=as_document))
    else:
        from luna_db.lm import streaming

        feed = streaming.Feed([model], as_document, progress)
        if file is not None:
            return streaming.score_documents(counts.session, feed, opened.other_text(file, None, options) or ())
        answer = streaming.score_texts(counts.session, feed, typed)
    return opened.advised(answer, hints.score, model, typed, as_documents=as_document, explain=explain)


def evaluate(
    opened: OpenFile,
    inputs: Any = None,
    *,
    texts: Any = None,
    order: int | Iterable[int] | None = None,
    smoothing: str | Iterable[str] = "kneser-ney",
    k: float = 1.0,
    model: LanguageModel | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> DuckDBPyRelation:
    """Perplexity and bits per byte for each smoother and order, on `inputs`, `texts` or the holdout."""
    from luna_db.lm import evaluation, streaming

    orders = list(order) if isinstance(order, Iterable) else [order]
    counts = opened.counts
    models = [model] if model else [ngram_model(counts, name, n, k) for name in listed(smoothing) for n in orders]
    if not models:
        raise LunaError("there is no model to evaluate. Give at least one order and one smoother.")
    if (tables := opened.other_text(inputs, texts, read_options(reading))) is None:
        raise LunaError("no documents are held out. Give some text, or build with a large enough --holdout.")
    answer = evaluation.evaluate(counts.session, streaming.Feed(list(models), True, progress), tables)
    return opened.advised(answer, hints.evaluate)


def export(
    opened: OpenFile, path: PathLike, *, order: int | None = None, progress: Progress | None = None
) -> DuckDBPyRelation:
    """Write the Kneser-Ney model as ARPA. Returns `ngram_order, ngrams` for what was written."""
    from luna_db.lm.ngram import arpa

    counts = opened.counts
    smoother, path = ngram_model(counts, "kneser-ney", order).smoother, user_path(path)
    opened.check_output(path)
    check_same_kind(path, "an ARPA file", rb"(?m)^\\data\\")
    return opened.advised(arpa.export(counts, smoother, path, progress), hints.export)
