"""Count phrases in each part of the corpus. The macro `phrase_counts` is the plain definition."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.index.finder import Search
from luna_db.index.stream import Stream
from luna_db.store.statements import identifier


def counts_by_part(
    stream: Stream, phrases: list[str], search: Search, column: str | None, condition: str | None
) -> DuckDBPyRelation:
    """`phrase, part, count, per_million`, where the parts are a column's values in the documents that pass a test."""
    session, documents = stream.session, stream.documents
    grouped = session.relation(
        f"SELECT {identifier(column) if column else 'NULL::VARCHAR'} AS part, list(doc_id) AS members "
        f"FROM documents WHERE {condition or 'true'} GROUP BY 1 ORDER BY 1"
    )
    parts = grouped.to_arrow_table().combine_chunks()
    size, members = len(parts), parts["members"].combine_chunks()
    # Documents that were not chosen are in one more part, which is dropped.
    part_of = np.full(documents.doc_ids[-1] + 1, size)
    part_of[members.flatten().to_numpy()] = members.value_parent_indices().to_numpy()
    part_of = part_of[documents.doc_ids]
    found = np.zeros((len(search.lengths), size + 1), np.int64)
    for hits in search.hits:
        np.add.at(found.reshape(-1), hits.phrases * (size + 1) + part_of[hits.documents], 1)
    which = np.tile(np.arange(size), len(phrases))
    answer = {
        "phrase": pa.array(phrases, pa.string()).take(np.arange(len(phrases)).repeat(size)),
        "part": parts["part"].take(which),
        "count": found[search.which, :size].ravel(),
        "tokens": np.bincount(part_of, documents.tokens, size + 1)[which],
    }
    return session.connection.from_arrow(pa.table(answer)).project(
        f"phrase, part::{grouped.types[0]} AS part, count, count * 1e6 / nullif(tokens, 0) AS per_million"
    )
