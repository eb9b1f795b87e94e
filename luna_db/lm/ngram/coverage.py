"""Measure how many of another text's n-grams the tables lack."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import Ints
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.model import raw_rows
from luna_db.lm.ngram.search import MISSING
from luna_db.lm.streaming import Feed, Slice
from luna_db.store.jobs import Progress


def sparsity_against(counts: Counts, tables: Iterable[pa.Table], progress: Progress | None) -> DuckDBPyRelation:
    model = raw_rows(counts, counts.settings.order)
    feed = Feed([model], as_documents=False, progress=progress)

    def cover(part: Slice) -> Ints:
        figures = np.array([(0, (part.batch.tokens - n + 1).clip(0).sum()) for n in counts.settings.orders])
        for _, given, _, matches in model.matched(part.batch):
            for found in matches:
                seen = (found.cells != MISSING) & (found.places >= given)
                figures[found.level.order - 1, 0] += np.count_nonzero(seen)
        return figures

    totals = np.sum([figures for _, figures in feed.map(cover, tables)], axis=0).tolist()
    shares = [(total - seen) / total if total else None for seen, total in totals]
    return counts.session.relation(
        "SELECT * REPLACE ((?::DOUBLE[])[ngram_order] AS unseen_share) FROM sparsity()", [shares]
    )
