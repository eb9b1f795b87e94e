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
    for here, written, starts, stops in placed(finder, hits, by_letters=by_letters):
        whole, edges, rows = "".join(written), offsets_of(written), np.unique(here.documents, return_inverse=True)[1]
        cuts = [np.maximum(starts - width, edges[rows]), starts, stops, np.minimum(stops + width, edges[rows + 1])]
        spans = (map(slice, cuts[part].tolist(), cuts[part + 1].tolist()) for part in range(3))
        doc_ids = finder.stream.documents.doc_ids[here.documents].tolist()
        yield [doc_ids, *(list(map(whole.__getitem__, span)) for span in spans)]


def placed(finder: Finder, hits: Hits, *, by_letters: bool) -> Iterator[tuple[Hits, list[str], Ints, Ints]]:
    """Some hits at a time, the texts of their documents, and where each starts and stops in those, laid end to end."""
    documents = finder.stream.documents
    numbers = np.unique(hits.documents)
    for some in (numbers[part] for part in batches(documents.tokens[numbers], _TOKENS)):
        here = hits.take(slice(*hits.documents.searchsorted([some[0], some[-1] + 1])))
        rows, length = some.searchsorted(here.documents), here.lengths
        written = texts(finder, documents.doc_ids[some], by_letters=by_letters)
        if by_letters:
            widths = Widths.of(finder.stream.session.settings, by_letters=True)
            firsts = running_totals(widths.of_each(written))[rows] + here.offsets
            starts, stops = widths.places("".join(written), firsts, firsts + length)
        else:
            needed = np.hstack([documents.tokens[some[:-1]], (here.offsets + length)[rows == rows[-1]].max()])
            ids = finder.stream.ids.stretches(documents.starts[some] + 1, needed)
            firsts, present = running_totals(documents.tokens[some])[rows] + here.offsets, np.bincount(ids) > 0
            types, codes = finder.vocabulary.tokens(np.flatnonzero(present)), (present.cumsum() - 1).take(ids)
            starts, stops = finder.vocabulary.tokenizer.places(written, types, codes, firsts, firsts + length - 1)
        yield here, written, starts, stops


def texts(finder: Finder, doc_ids: Ints, *, by_letters: bool) -> list[str]:
    text = "text" if by_letters else spelled_text(finder.stream.session.settings)
    near = (doc_ids, doc_ids + 1) if len(doc_ids) <= FEW_RANGES else (doc_ids[:1], doc_ids[-1:] + 1)
    query = f"SELECT doc_id, {text} FROM documents WHERE ({in_ranges('doc_id', *near)})"
    if len(doc_ids) > FEW_RANGES:
        query += " AND doc_id IN (FROM _luna_wanted)"
    found = dict(
        finder.stream.session.rows(query, **{"_luna_wanted": {"doc_id": doc_ids}} if len(doc_ids) > FEW_RANGES else {})
    )
    return [found[doc_id] for doc_id in doc_ids.tolist()]
