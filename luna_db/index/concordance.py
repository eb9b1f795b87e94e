"""Show occurrences in their contexts, as the documents spell them. The macro `find` is the plain definition."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from luna_db.arrays import Ints, batches, halves, offsets_of, paired, running_totals
from luna_db.index.finder import Finder, Hits, Search
from luna_db.index.stream import FEW_RANGES, in_ranges
from luna_db.tokens.widths import Widths

COLUMNS = {"doc_id": "BIGINT", "left_context": "VARCHAR", "match": "VARCHAR", "right_context": "VARCHAR"}
# Lines are made for about this many tokens' worth of documents at a time.
_TOKENS = 2_000_000


def first_hits(search: Search, chosen: Ints | None, top: int) -> Hits:
    """The first `top` in reading order, or all for 0, of those in the `chosen` documents."""
    parts = [np.zeros(0, np.int64)]
    for hits in search.hits:
        hits = hits if chosen is None else hits.take(chosen[hits.documents])
        parts.append(paired(hits.documents, hits.offsets))
        if top and sum(map(len, parts)) >= top:
            parts = [np.partition(np.concatenate(parts), top - 1)[:top]]
            if search.ordered:
                break
    keys = np.sort(np.concatenate(parts))
    return Hits(np.zeros_like(keys), *halves(keys))


def lines(finder: Finder, hits: Hits, length: int, width: int, *, by_letters: bool) -> Iterator[list[list[Any]]]:
    """The columns of some lines at a time, for hits in reading order that take `length` tokens or letters each."""
    documents = finder.stream.documents
    numbers = np.unique(hits.documents)
    for some in (numbers[part] for part in batches(documents.tokens[numbers], _TOKENS)):
        here = hits.take(slice(*hits.documents.searchsorted([some[0], some[-1] + 1])))
        rows, texts = some.searchsorted(here.documents), _texts(finder, documents.doc_ids[some])
        whole, edges = "".join(texts), offsets_of(texts)
        if by_letters:
            widths = Widths.of(finder.stream.session.settings, by_letters=True)
            firsts = running_totals(widths.of_each(texts))[rows] + here.offsets
            starts, stops = widths.places(whole, firsts, firsts + length)
        else:
            needed = np.append(documents.tokens[some[:-1]], here.offsets[-1] + length)
            ids = finder.stream.ids.stretches(documents.starts[some] + 1, needed)
            firsts, present = running_totals(documents.tokens[some])[rows] + here.offsets, np.bincount(ids) > 0
            types, codes = finder.vocabulary.tokens(np.flatnonzero(present)), (present.cumsum() - 1).take(ids)
            starts, stops = finder.vocabulary.tokenizer.places(texts, types, codes, firsts, firsts + length - 1)
        cuts = [np.maximum(starts - width, edges[rows]), starts, stops, np.minimum(stops + width, edges[rows + 1])]
        spans = (map(slice, cuts[part].tolist(), cuts[part + 1].tolist()) for part in range(3))
        yield [documents.doc_ids[here.documents].tolist(), *(list(map(whole.__getitem__, span)) for span in spans)]


def _texts(finder: Finder, doc_ids: Ints) -> list[str]:
    near = (doc_ids, doc_ids + 1) if len(doc_ids) <= FEW_RANGES else (doc_ids[:1], doc_ids[-1:] + 1)
    query = f"SELECT doc_id, text FROM documents WHERE ({in_ranges('doc_id', *near)})"
    if len(doc_ids) > FEW_RANGES:
        query += " AND doc_id IN (FROM _luna_wanted)"
    texts = dict(
        finder.stream.session.rows(query, **{"_luna_wanted": {"doc_id": doc_ids}} if len(doc_ids) > FEW_RANGES else {})
    )
    return [texts[doc_id] for doc_id in doc_ids.tolist()]
