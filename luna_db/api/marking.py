"""Texts in pieces, with some of those marked: a document's matches, and a text's passages that the corpus holds."""

from bisect import bisect_left
from itertools import pairwise

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.api import querying
from luna_db.api.open_file import OpenFile
from luna_db.arrays import Ints, Runs, merged
from luna_db.errors import require_count, require_text
from luna_db.index import concordance
from luna_db.ingest.documents import normalised
from luna_db.settings import UNKNOWN

# A shorter run of words, or of characters, is in most corpora by chance.
_WORDS, _CHARACTERS = 4, 12


def marked(
    opened: OpenFile,
    doc_id: int,
    query: str | None = None,
    *,
    cql: bool = False,
    substring: bool = False,
    ignore_case: bool = False,
) -> DuckDBPyRelation:
    """`piece, is_match` for a document's whole text, in order."""
    opened.settings.require_documents("showing a document")
    require_count("doc_id", doc_id, 0)
    finder = opened.counts.finder
    chosen, edges = finder.stream.documents.doc_ids == doc_id, np.zeros((2, 0), np.int64)
    [text] = concordance.texts(finder, np.array([doc_id]), by_letters=True) if chosen.any() else [""]
    if query is not None and chosen.any():
        search = querying.matches(
            opened, "find", [require_text(query)], cql=cql, substring=substring, ignore_case=ignore_case
        )
        hits, _ = search.first(chosen, 0)
        for _, written, starts, stops in concordance.placed(finder, hits, by_letters=search.by_letters):
            [text], edges = written, np.array(merged(starts, stops))
    pieces = _pieces(text, edges)
    return opened.database.table(
        {"piece": "VARCHAR", "is_match": "BOOLEAN"}, list(pieces.values()), [at % 2 == 1 for at in pieces]
    )


def passages(opened: OpenFile, text: str) -> DuckDBPyRelation:
    """`piece, count, doc_id` for a text, in order. One that the corpus holds word for word has its first document."""
    opened.settings.require_documents("finding passages")
    counts, [text] = opened.counts, normalised([require_text(text)], trim=False)
    finder, [tokens] = counts.finder, counts.vocabulary.tokenize_all([text])
    ids, least = (
        np.array(counts.vocabulary.ids(tokens), np.int32),
        _WORDS if opened.settings.rule.wordlike else _CHARACTERS,
    )
    # The tables rule most places out at once: a passage is made of n-grams that are all there.
    n = min(least, opened.settings.answered_order)
    seen = np.zeros(max(len(ids) - n + 1, 0) + 1, bool)
    if len(ids) >= least and len(
        known := np.flatnonzero((grams := np.lib.stride_tricks.sliding_window_view(ids, n)).min(1) != UNKNOWN)
    ):
        seen[known] = counts.of(grams[known]) > 0
    start, found = 0, []
    while start + least <= len(ids):
        sizes = range(int(seen[start:].argmin()) + n - 1, least - 1, -1)

        def holds(size: int, start: int = start) -> bool:
            return bool(finder.index.counts(Runs.of([ids[start : start + size].tolist()]))[0])

        if not sizes or (at := 0 if holds(sizes[0]) else bisect_left(sizes, True, 1, key=holds)) == len(sizes):
            start += 1
            continue
        slots = [some for _, some in finder.index.places(Runs.of([ids[start : start + sizes[at]].tolist()]))]
        first = finder.stream.documents.holding(np.array([min(some.min() for some in slots if len(some))]))[0]
        found.append(
            (start, (start := start + sizes[at]) - 1, sum(map(len, slots)), int(finder.stream.documents.doc_ids[first]))
        )
    firsts, lasts, times, doc_ids = np.array(found, np.int64).reshape(-1, 4).T
    pieces = _pieces(
        text,
        np.array(counts.vocabulary.tokenizer.places([text], tokens, np.arange(len(tokens)), firsts, lasts))
        if found
        else np.zeros((2, 0), np.int64),
    )
    figures = ([int(values[at // 2]) if at % 2 else None for at in pieces] for values in (times, doc_ids))
    return opened.database.table(
        {"piece": "VARCHAR", "count": "BIGINT", "doc_id": "BIGINT"}, list(pieces.values()), *figures
    )


def _pieces(text: str, edges: Ints) -> dict[int, str]:
    """Cut at some starts and stops. The pieces between those have the odd numbers, and empty ones are left out."""
    cuts = np.maximum.accumulate([0, *edges.T.ravel(), len(text)]).tolist()
    return {at: text[low:high] for at, (low, high) in enumerate(pairwise(cuts)) if low < high}
