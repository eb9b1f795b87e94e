"""Exact counts for a list of phrases, short or long.

Within the stored order they are fetched by id, which is much quicker than the macros
`phrase_count` and `phrase_counts`; tests hold the ways to the same answers.
"""

from itertools import chain

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.model.counts import Counts
from luna_db.model.search import Ints, running_totals
from luna_db.settings import UNKNOWN

# Below this, texts are tokenised by a query, which spares loading Arrow and the vocabulary.
FEW_CHARACTERS = 20_000
# Up to this many long phrases are each traced from their rarest token. More share one scan.
_FEW_LONG = 8
_COLUMNS = {"phrase": "VARCHAR", "count": "BIGINT", "per_million": "DOUBLE"}


def count_phrases(counts: Counts, phrases: list[str]) -> DuckDBPyRelation:
    ids, offsets = _as_ids(counts, phrases)
    lengths = np.diff(offsets)
    lengths[np.diff(np.flatnonzero(ids == UNKNOWN).searchsorted(offsets)) > 0] = 0
    found = np.zeros(len(phrases), np.int64)
    order = counts.settings.order
    for n in range(1, order + 1):
        # A longer phrase is looked for only if its opening occurs.
        if len(chosen := np.flatnonzero(lengths.clip(max=order) == n)):
            found[chosen] = counts.of(ids[offsets[chosen, None] + np.arange(n)])
    settings = counts.settings
    doubtful = (lengths > 1) & (found == 0) & settings.pruned
    traced = np.flatnonzero(((lengths > order) & (found > 0)) | (doubtful & (not settings.counts_only)))
    if len(traced):
        settings.require_text(f'"{phrases[traced[0]][:60]}" is longer than the stored order, so it')
        found[traced] = _from_positions(counts, [phrases[number] for number in traced])
    known = np.ma.masked_array(found, doubtful & settings.lossy)
    rates = (known * 1e6 / counts.tokens).tolist() if counts.tokens else [None] * len(phrases)
    if not settings.lossy:
        return counts.session.table(_COLUMNS, phrases, known.tolist(), rates)
    limits = [settings.min_count if rare else None for rare in doubtful.tolist()]
    return counts.session.table(_COLUMNS | {"fewer_than": "BIGINT"}, phrases, known.tolist(), rates, limits)


def _as_ids(counts: Counts, phrases: list[str]) -> tuple[Ints, Ints]:
    if sum(map(len, phrases)) < FEW_CHARACTERS:
        return listed_ids(counts, counts.vocabulary.tokenize_all(phrases))
    from luna_db.ingest.documents import normalised, strings
    from luna_db.ingest.encode import encode
    from luna_db.model.streaming import ids_among

    encoded = encode(counts.session, strings(normalised(phrases, trim=False), "a phrase"))
    return ids_among(counts.vocabulary.column, encoded.tokens).take(encoded.codes), encoded.offsets


def listed_ids(counts: Counts, token_lists: list[list[str]]) -> tuple[Ints, Ints]:
    """All the ids end to end, and where each list begins."""
    ids = np.array(counts.vocabulary.ids(list(chain.from_iterable(token_lists))), np.int32)
    return ids, running_totals(np.array(list(map(len, token_lists)), np.int64))


def _from_positions(counts: Counts, phrases: list[str]) -> list[int]:
    if len(phrases) > _FEW_LONG or not counts.settings.spaced:
        return [count for (count,) in counts.session.rows("SELECT count FROM phrase_counts(?)", [phrases])]
    token_lists = counts.vocabulary.tokenize_all(phrases)
    query = "SELECT coalesce(sum(count), 0) FROM _luna_traced_followers(?::VARCHAR[])"
    return [counts.session.value(query, [tokens]) for tokens in token_lists]
