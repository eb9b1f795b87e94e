"""Count matches in each part of the corpus. The macro `phrase_counts` is the plain definition."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import Floats, Ints, running_totals
from luna_db.index.finder import Search
from luna_db.index.stream import Stream


@dataclass(frozen=True)
class Parts:
    stream: Stream
    # What each part's documents share, rising, as an Arrow array; and its type in SQL.
    values: Any
    kind: str
    # For each document, its part. Those that were not chosen are in one more, which is dropped.
    of: Ints

    @classmethod
    def by(cls, stream: Stream, expression: str, condition: str | None) -> Self:
        doc_ids, chosen = stream.documents.doc_ids, stream.chosen(condition)
        if expression == '"doc_id"':
            chosen = np.ones(len(doc_ids), bool) if chosen is None else chosen
            return cls(stream, pa.array(doc_ids[chosen]), "BIGINT", np.where(chosen, chosen.cumsum() - 1, chosen.sum()))
        grouped = stream.session.connection.sql(
            f"SELECT {expression} AS _luna_part, list(doc_id) AS _luna_members "
            f"FROM documents WHERE {condition or 'true'} GROUP BY 1 ORDER BY 1"
        )
        values, members = (column.combine_chunks() for column in grouped.to_arrow_table().columns)
        part_of = np.full(doc_ids[-1] + 1, len(values))
        part_of[members.flatten().to_numpy()] = members.value_parent_indices().to_numpy()
        return cls(stream, values, str(grouped.types[0]), part_of[doc_ids])

    @property
    def tokens(self) -> Floats:
        return np.bincount(self.of, self.stream.documents.tokens, len(self.values) + 1)[:-1].astype(np.float64)

    def counts(self, search: Search) -> Ints:
        """A row for each phrase, with its matches in each part."""
        found = np.zeros((search.which.max(initial=-1) + 1, len(self.values) + 1), np.int64)
        for hits in search.hits:
            np.add.at(found.reshape(-1), hits.phrases * found.shape[1] + self.of[hits.documents], 1)
        return found[search.which, :-1]

    def rates(self, phrases: list[str], search: Search) -> DuckDBPyRelation:
        """`phrase, part, count, per_million`."""
        which = np.tile(np.arange(size := len(self.values)), len(phrases))
        answer = {
            "phrase": pa.array(phrases, pa.string()).take(np.arange(len(phrases)).repeat(size)),
            "part": self.values.take(which),
            "count": self.counts(search).ravel(),
            "tokens": self.tokens[which],
        }
        return self.stream.session.connection.from_arrow(pa.table(answer)).project(
            f"phrase, part::{self.kind} AS part, count, count * 1e6 / nullif(tokens, 0) AS per_million"
        )

    def spread(self, search: Search) -> list[list[Any]]:
        """For each phrase: its matches, the parts that have one, and Gries's deviation of proportions."""
        counts, sizes = self.counts(search), self.tokens
        totals = counts.sum(1)
        gaps = np.abs(counts / np.maximum(totals, 1)[:, None] - sizes / max(sizes.sum(), 1))
        return [
            totals.tolist(),
            (counts > 0).sum(1).tolist(),
            np.ma.masked_array(gaps.sum(1) / 2, totals == 0).tolist(),
        ]

    def places(self, documents: Ints, offsets: Ints) -> Floats:
        """How far through its part each of some tokens is, from 0 to 1, with the part's documents end to end."""
        order, sizes = self.of.argsort(kind="stable"), self.tokens
        before = np.empty(len(order), np.int64)
        before[order] = running_totals(self.stream.documents.tokens[order])[:-1]
        parts = self.of[documents]
        return np.asarray((before[documents] - running_totals(sizes)[parts] + offsets + 0.5) / sizes[parts])
