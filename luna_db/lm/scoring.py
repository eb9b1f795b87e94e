"""Score the few texts that a user types, and explain a score token by token."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from luna_db.arrays import Floats
from luna_db.lm.model import Batch, Counted, LanguageModel
from luna_db.settings import UNKNOWN

SCORE_COLUMNS = {
    "text": "VARCHAR",
    "log10_probability": "DOUBLE",
    "tokens": "BIGINT",
    "unknown": "BIGINT",
    "perplexity": "DOUBLE",
}
EXPLAIN_COLUMNS = {
    "text": "VARCHAR",
    "position": "BIGINT",
    "token": "VARCHAR",
    "ngram": "VARCHAR",
    "count": "BIGINT",
    "context_count": "BIGINT",
    "backoff": "DOUBLE",
    "probability": "DOUBLE",
}


def is_normalised(model: LanguageModel) -> bool:
    return not isinstance(model, Counted) or model.normalised


def perplexity(model: LanguageModel, log10: Any, tokens: Any) -> Any:
    """Masked where there is none: for no tokens, or for scores that are not probabilities."""
    with np.errstate(over="ignore"):
        values = np.power(10.0, -log10 / np.maximum(tokens, 1))
    return np.ma.masked_array(values, (tokens == 0) | (not is_normalised(model)))


def scores(model: LanguageModel, batch: Batch) -> dict[str, Any]:
    log10: Floats = batch.sums(model.log_probs(batch))
    values = (log10, batch.tokens, batch.holding(UNKNOWN), perplexity(model, log10, batch.tokens))
    return dict(zip(list(SCORE_COLUMNS)[1:], values, strict=True))


def score(model: LanguageModel, texts: list[str], *, as_documents: bool) -> list[Sequence[Any]]:
    batch = Batch.of_texts(model.vocabulary.runs(texts), as_documents=as_documents)
    return [texts, *(values.tolist() for values in scores(model, batch).values())]


def explain(model: LanguageModel, texts: list[str], *, as_documents: bool) -> list[Sequence[Any]]:
    token_lists = model.vocabulary.tokenize_all(texts)
    batch = Batch.of_texts(model.vocabulary.listed(token_lists), as_documents=as_documents)
    reasons = (
        [part.tolist() for part in model.reasons(batch)]
        if isinstance(model, Counted)
        else [[None] * len(batch.ids)] * 4
    )
    steps, rows = zip(*reasons, (10 ** model.log_probs(batch)).tolist(), strict=True), []
    for text, tokens in zip(texts, token_lists, strict=True):
        spelled = ["⟨start⟩", *tokens, "⟨end⟩"] if as_documents else tokens
        for end, (length, *figures) in zip(range(1, len(spelled) + 1), steps, strict=False):
            if position := end - as_documents:
                ngram = model.vocabulary.between.join(spelled[end - length : end]) if length else None
                rows.append(
                    (text, position, tokens[position - 1] if position <= len(tokens) else None, ngram, *figures)
                )
    return list(zip(*rows, strict=True)) or [()] * len(EXPLAIN_COLUMNS)
