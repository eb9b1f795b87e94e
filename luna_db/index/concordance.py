"""Show occurrences in their contexts, as the documents spell them. The macro `find` is the plain definition."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from luna_db.arrays import Ints, batches, offsets_of, running_totals
from luna_db.index.finder import Finder, Hits
from luna_db.index.stream import FEW_RANGES, in_ranges
from luna_db.store.macros import spelled_text
from luna_db.tokens.widths import Widths

COLUMNS = {"doc_id": "BIGINT", "left_context": "VARCHAR", "match": "VARCHAR", "right_context": "VARCHAR"}
# Lines are made for about this many tokens' worth of documents at a time.
_TOKENS = 2_000_000


def lines(finder: Finder, hits: Hits, width: int, *, by_letters: bool) -> Iterator[list[list[Any]]]:
    """The columns of some lines at a time, for hits in reading order."""
    documents = finder.stream.documents
    numbers = np.unique(hits.documents)
    for some in (numbers[part] for part in batches(documents.tokens[numbers], _TOKENS)):
        here = hits.take(slice(*hits.documents.searchsorted([some[0], some[-1] + 1])))
        rows, length = some.searchsorted(here.documents), here.lengths
        texts = _texts(finder, documents.doc_ids[some], by_letters=by_letters)
        whole, edges = "".join(texts), offsets_of(texts)
        if by_letters:
            widths = Widths.of(finder.stream.session.settings, by_letters=True)
            firsts = running_totals(widths.of_each(texts))[rows] + here.offsets
            starts, stops = widths.places(whole, firsts, firsts + length)
        else:
            needed = np.hstack([documents.tokens[some[:-1]], (here.offsets + length)[rows == rows[-1]].max()])
            ids = finder.stream.ids.stretches(documents.starts[some] + 1, needed)
            firsts, present = running_totals(documents.tokens[some])[rows] + here.offsets, np.bincount(ids) > 0
            types, codes = finder.vocabulary.tokens(np.flatnonzero(present)), (present.cumsum() - 1).take(ids)
            starts, stops = finder.vocabulary.tokenizer.places(texts, types, codes, firsts, firsts + length - 1)
        cuts = [np.maximum(starts - width, edges[rows]), starts, stops, np.minimum(stops + width, edges[rows + 1])]
        spans = (map(slice, cuts[part].tolist(), cuts[part + 1].tolist()) for part in range(3))
        yield [documents.doc_ids[here.documents].tolist(), *(list(map(whole.__getitem__, span)) for span in spans)]


def _texts(finder: Finder, doc_ids: Ints, *, by_letters: bool) -> list[str]:
    text = "text" if by_letters else spelled_text(finder.stream.session.settings)
    near = (doc_ids, doc_ids + 1) if len(doc_ids) <= FEW_RANGES else (doc_ids[:1], doc_ids[-1:] + 1)
    query = f"SELECT doc_id, {text} FROM documents WHERE ({in_ranges('doc_id', *near)})"
    if len(doc_ids) > FEW_RANGES:
        query += " AND doc_id IN (FROM _luna_wanted)"
    texts = dict(
        finder.stream.session.rows(query, **{"_luna_wanted": {"doc_id": doc_ids}} if len(doc_ids) > FEW_RANGES else {})
    )
    return [texts[doc_id] for doc_id in doc_ids.tolist()]
