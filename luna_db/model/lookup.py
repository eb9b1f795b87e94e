"""Exact counts and rows for phrases that users type.

Within the stored order these fetch by id, which is much quicker than planning the macros
`phrase_count` and `next_tokens`; tests hold the two ways to the same answers.
"""

from collections import defaultdict

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.model.counts import Counts
from luna_db.model.distribution import Distributions
from luna_db.model.draw import ranked
from luna_db.model.smoothing import Smoother
from luna_db.model.vocabulary import Tokens
from luna_db.settings import BOUNDARY, UNKNOWN
from luna_db.store.statements import id_columns

ROW_COLUMNS = {"token": "VARCHAR", "count": "BIGINT", "probability": "DOUBLE"}


def count_phrases(counts: Counts, phrases: list[str]) -> DuckDBPyRelation:
    session = counts.session
    token_lists = counts.vocabulary.tokenize_all(phrases)
    all_ids = iter(counts.vocabulary.ids([token for tokens in token_lists for token in tokens]))
    found = [0] * len(phrases)
    by_length = defaultdict(list)
    for number, tokens in enumerate(token_lists):
        ids = [next(all_ids) for _ in tokens]
        if not ids or UNKNOWN in ids:
            continue
        if len(ids) > counts.settings.order:
            found[number] = session.value("SELECT count(*) FROM _luna_matches(?::VARCHAR[])", [tokens])
        else:
            by_length[len(ids)].append([number, *ids])
    for length, rows in by_length.items():
        columns = id_columns(length)
        asked = dict(zip(["number", *columns.split(", ")], np.array(rows, np.int32).T.copy(), strict=True))
        query = f"SELECT number, count FROM _luna.counts_{length} JOIN _luna_asked USING ({columns})"
        for number, count in session.rows(query, _luna_asked=asked):
            found[number] = count
    rates = [count * 1e6 / counts.tokens if counts.tokens else None for count in found]
    return session.table({"phrase": "VARCHAR", "count": "BIGINT", "per_million": "DOUBLE"}, phrases, found, rates)


def next_row(counts: Counts, context: Tokens, top: int) -> DuckDBPyRelation:
    if len(context) >= counts.settings.order:
        return counts.session.relation("FROM _luna_next(?::VARCHAR[]) LIMIT ?", [list(context), top or None])
    row = counts.row(counts.vocabulary.ids(context))
    best = ranked(row.ids, row.counts, top)
    tokens = counts.vocabulary.tokens(row.ids[best])
    found = row.counts[best]
    return counts.session.table(ROW_COLUMNS, tokens, found.tolist(), (found / max(row.counts.sum(), 1)).tolist())


def smoothed_row(counts: Counts, smoother: Smoother, context: Tokens, top: int) -> DuckDBPyRelation:
    """Every token's probability, with the end and "unknown", beside its raw count after the context."""
    context_ids = counts.vocabulary.ids(context)
    probabilities = Distributions(counts, smoother).dense(context_ids)
    row, found = counts.row(context_ids), np.zeros(counts.width, np.int64)
    found[row.ids] = row.counts
    ids = np.append(np.arange(counts.width - 1), UNKNOWN)
    best = ids[ranked(ids, probabilities, top)]
    tokens = counts.vocabulary.tokens(best.clip(BOUNDARY))
    for place in np.flatnonzero(best == UNKNOWN):
        tokens[place] = "⟨unknown⟩"
    return counts.session.table(ROW_COLUMNS, tokens, found[best].tolist(), probabilities[best].tolist())


def seen_ending(counts: Counts, context: Tokens) -> Tokens:
    """The longest ending of a context that occurs in the corpus."""
    # Every ending of a seen ending is seen, so the lengths can be bisected.
    low, high = 0, len(context)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if next_row(counts, context[-middle:], 1).fetchall() else (low, middle - 1)
    return context[len(context) - low :]
