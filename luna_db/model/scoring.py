"""Score the few texts that a user types, and explain the score token by token."""

from itertools import groupby
from typing import Any

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.model.counts import Counts
from luna_db.model.matching import Batch, Match, is_large, match, probabilities
from luna_db.model.phrases import listed_ids
from luna_db.model.search import MISSING
from luna_db.model.smoothing import Floats, Smoother

SCORE_COLUMNS = {
    "text": "VARCHAR",
    "log10_probability": "DOUBLE",
    "tokens": "BIGINT",
    "unknown": "BIGINT",
    "perplexity": "DOUBLE",
}
_EXPLAIN_COLUMNS = {
    "text": "VARCHAR",
    "position": "BIGINT",
    "token": "VARCHAR",
    "ngram": "VARCHAR",
    "count": "BIGINT",
    "context_count": "BIGINT",
    "backoff": "DOUBLE",
    "probability": "DOUBLE",
}


def perplexity(smoother: Smoother, log10: Any, tokens: Any) -> Any:
    """Masked where there is none: for no tokens, or for scores that are not probabilities."""
    with np.errstate(over="ignore"):
        values = np.power(10.0, -log10 / np.maximum(tokens, 1))
    return np.ma.masked_array(values, (tokens == 0) | (not smoother.normalised))


def scores(smoother: Smoother, batch: Batch, log10: Floats) -> dict[str, Any]:
    values = (log10, batch.tokens, batch.unknown, perplexity(smoother, log10, batch.tokens))
    return dict(zip(list(SCORE_COLUMNS)[1:], values, strict=True))


def _matched(counts: Counts, token_lists: list[list[str]], order: int, as_documents: bool) -> tuple[Batch, list[Match]]:
    ids, offsets = listed_ids(counts, token_lists)
    batch = Batch.of(ids, offsets, as_documents=as_documents)
    return batch, list(match(counts, batch, order, whole=is_large(counts, order, len(ids))))


def score(counts: Counts, smoother: Smoother, texts: list[str], *, as_documents: bool) -> DuckDBPyRelation:
    batch, matches = _matched(counts, counts.vocabulary.tokenize_all(texts), smoother.order, as_documents)
    found = scores(smoother, batch, batch.log10_sums(probabilities([smoother], batch, matches)[0]))
    return counts.session.table(SCORE_COLUMNS, texts, *(values.tolist() for values in found.values()))


def explain(counts: Counts, smoother: Smoother, texts: list[str], *, as_documents: bool) -> DuckDBPyRelation:
    token_lists = counts.vocabulary.tokenize_all(texts)
    batch, matches = _matched(counts, token_lists, smoother.order, as_documents)
    size, depths = len(batch.ids), batch.depths
    length, count, context_count = (np.zeros(size, np.int64) for _ in range(3))
    backoff = np.ones(size)
    for n, parts in groupby(matches, lambda found: found.level.order):
        here, total, weights = (
            np.zeros(size, np.int64),
            np.zeros(size, np.int64),
            np.full(size, smoother.unseen_backoff),
        )
        for found in parts:
            seen = found.cells != MISSING
            here[found.places[seen]] = found.level.counts[found.cells[seen]]
            total[found.places] = found.level.totals[found.rows]
            weights[found.places] = smoother.backoff(found.level, found.rows)
        # The longest n-gram that was seen, or the one that a model without backoff had to use.
        used = (depths >= n) & ((here > 0) | (n == 1) | (not smoother.recursive))
        length[used], count[used], context_count[used], backoff[used] = n, here[used], total[used], 1
        passed = (depths >= n) & (here == 0) & smoother.recursive
        backoff[passed] *= weights[passed]

    between = " " if counts.settings.spaced else ""
    figures = zip(count.tolist(), context_count.tolist(), backoff.tolist(), strict=True)
    steps = zip(length.tolist(), figures, probabilities([smoother], batch, matches)[0].tolist(), strict=True)
    rows = []
    for text, tokens in zip(texts, token_lists, strict=True):
        spelled = ["⟨start⟩", *tokens, "⟨end⟩"] if as_documents else tokens
        for end, (n, numbers, probability) in zip(range(1, len(spelled) + 1), steps, strict=False):
            if position := end - as_documents:
                token = tokens[position - 1] if position <= len(tokens) else None
                rows.append((text, position, token, between.join(spelled[end - n : end]), *numbers, probability))
    return counts.session.table(_EXPLAIN_COLUMNS, *(zip(*rows, strict=True) if rows else [()] * len(_EXPLAIN_COLUMNS)))
