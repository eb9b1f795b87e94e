"""The row of the table after a context that a user types.

Within the stored order it is fetched by id, which is much quicker than planning the macro
`next_tokens`; tests hold the two ways to the same answers.
"""

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.model.counts import Counts
from luna_db.model.distribution import Distributions
from luna_db.model.draw import ranked
from luna_db.model.smoothing import Smoother
from luna_db.model.vocabulary import Tokens
from luna_db.settings import BOUNDARY, UNKNOWN

ROW_COLUMNS = {"token": "VARCHAR", "count": "BIGINT", "probability": "DOUBLE"}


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
