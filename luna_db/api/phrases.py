"""Exact counts for a list of phrases: from the tables within the stored order, and from the index beyond it.

The macro `phrase_count` is the plain definition; tests hold the two to the same answers.
"""

from bisect import bisect_left

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.lm import rows
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.model import raw_rows
from luna_db.settings import UNKNOWN
from luna_db.tokens.vocabulary import Tokens

_COLUMNS = {"phrase": "VARCHAR", "count": "BIGINT", "per_million": "DOUBLE"}


def count_phrases(counts: Counts, phrases: list[str]) -> DuckDBPyRelation:
    runs, settings = counts.vocabulary.runs(phrases), counts.settings
    lengths, found = runs.lengths * (runs.holding(UNKNOWN) == 0), np.zeros(len(phrases), np.int64)
    # With no text, the tables can still show that a longer phrase's opening never occurs.
    stored = lengths.clip(max=settings.order) if settings.counts_only else lengths
    for n in range(1, settings.answered_order + 1):
        if len(chosen := np.flatnonzero(stored == n)):
            found[chosen] = counts.of(runs.matrix(chosen, n))
    if len(long := np.flatnonzero((lengths > settings.answered_order) & ((found > 0) | (not settings.counts_only)))):
        settings.require_documents(f'"{phrases[long[0]][:60]}" is longer than the stored order, so it')
        found[long] = counts.finder.index.counts(runs.take(long))
    rare = (lengths > 1) & (found == 0) & settings.lossy
    known = np.ma.masked_array(found, rare)
    rates = (known * 1e6 / counts.tokens).tolist() if counts.tokens else [None] * len(phrases)
    if not settings.lossy:
        return counts.session.table(_COLUMNS, phrases, known.tolist(), rates)
    limits = [settings.min_count if doubtful else None for doubtful in rare.tolist()]
    return counts.session.table(_COLUMNS | {"fewer_than": "BIGINT"}, phrases, known.tolist(), rates, limits)


def seen_ending(counts: Counts, tokens: Tokens) -> str:
    # Every ending of a seen ending is seen, so the starts can be bisected.
    model = raw_rows(counts, len(tokens) + 1)
    start = bisect_left(range(len(tokens)), True, key=lambda at: bool(rows.next_row(model, tokens[at:], 1)[0]))
    return counts.vocabulary.tokenizer.join(list(filter(None, tokens[start:])))
