"""The row of the table after a context that a user types.

Within the stored order it is fetched by id, which is much quicker than planning the macro
`next_tokens`; tests hold the two ways to the same answers.
"""

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.model.counts import Counts
from luna_db.model.distribution import Distributions
from luna_db.model.draw import ranked
from luna_db.model.search import Ints
from luna_db.model.smoothing import Smoother
from luna_db.model.vocabulary import Tokens
from luna_db.settings import BOUNDARY, RARE, UNKNOWN

ROW_COLUMNS = {"token": "VARCHAR", "count": "BIGINT", "probability": "DOUBLE"}


def next_row(counts: Counts, context: Tokens, top: int) -> DuckDBPyRelation:
    if len(context) >= counts.settings.answered_order:
        counts.settings.require_text("a context that is as long as the stored order")
        return counts.session.relation("FROM _luna_next(?::VARCHAR[]) LIMIT ?", [list(context), top or None])
    row = counts.row(counts.vocabulary.ids(context))
    best = ranked(row.ids, np.where(row.ids == RARE, 0, row.counts), top)
    tokens, found = _spelled(counts, row.ids[best]), row.counts[best]
    return counts.session.table(ROW_COLUMNS, tokens, found.tolist(), (found / max(row.counts.sum(), 1)).tolist())


def _spelled(counts: Counts, ids: Ints) -> list[str | None]:
    tokens = counts.vocabulary.tokens(ids.clip(BOUNDARY))
    for place in np.flatnonzero(ids < BOUNDARY):
        tokens[place] = "⟨unknown⟩" if ids[place] == UNKNOWN else "⟨rare⟩"
    return tokens


def smoothed_row(counts: Counts, smoother: Smoother, context: Tokens, top: int) -> DuckDBPyRelation:
    """Every token's probability, with the end and "unknown", beside its raw count after the context."""
    context_ids = counts.vocabulary.ids(context)
    probabilities = Distributions(counts, smoother).dense(context_ids)
    row, found = counts.row(context_ids), np.zeros(counts.width, np.int64)
    found[row.ids[row.ids != RARE]] = row.counts[row.ids != RARE]
    ids = np.hstack([np.arange(counts.width - 1), UNKNOWN])
    best = ids[ranked(ids, probabilities, top)]
    # Where cells were pruned, a missing one may have had a count.
    pruned = RARE in row.ids[:1] or (counts.settings.pruned and not len(row.ids) and UNKNOWN not in context_ids)
    shown = np.ma.masked_array(found[best], pruned & (found[best] == 0) & (best != UNKNOWN))
    return counts.session.table(ROW_COLUMNS, _spelled(counts, best), shown.tolist(), probabilities[best].tolist())


def seen_ending(counts: Counts, context: Tokens) -> Tokens:
    """The longest ending of a context that occurs in the corpus."""
    # Every ending of a seen ending is seen, so the lengths can be bisected.
    low, high = 0, len(context)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if next_row(counts, context[-middle:], 1).fetchall() else (low, middle - 1)
    return context[len(context) - low :]
