"""Measure models, and the tables' coverage, on text that they have not seen."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyRelation

from luna_db.ingest.encode import utf8
from luna_db.model.counts import Counts
from luna_db.model.render import BYTES
from luna_db.model.scoring import perplexity
from luna_db.model.search import MISSING, Ints
from luna_db.model.smoothing import Floats, Smoother
from luna_db.model.streaming import Matched, Stream
from luna_db.settings import UNKNOWN
from luna_db.store.jobs import Progress

_COLUMNS = {
    "smoothing": "VARCHAR",
    "ngram_order": "INTEGER",
    "tokens": "BIGINT",
    "unknown": "BIGINT",
    "perplexity": "DOUBLE",
    "bits_per_byte": "DOUBLE",
}


def evaluate(
    counts: Counts, smoothers: list[Smoother], tables: Iterable[pa.Table], progress: Progress | None
) -> DuckDBPyRelation:
    stream = Stream(counts, max(smoother.order for smoother in smoothers), True, progress, len(smoothers))
    unit = counts.settings.unit

    def measure(part: Matched) -> tuple[Floats, Ints, Floats]:
        batch, tokens = part.batch, part.encoded.tokens
        log10 = part.log10_sums(smoothers).sum(axis=1)
        size = pc.sum(pc.binary_length(part.texts)).as_py() + len(part.texts)
        unknown = np.flatnonzero(part.ids == UNKNOWN)
        times = np.bincount(part.encoded.codes, minlength=len(tokens))[unknown]
        spelled = _symbols(unit, tokens.take(unknown), times)
        return log10, np.array([batch.tokens.sum(), times.sum(), size]), spelled

    parts = [figures for _, figures in stream.map(measure, tables)]
    log10s, (tokens, unknown, size), spelled = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
    spelling_bits = spelled @ _symbol_bits(counts) if unknown else 0.0
    rows = [
        (
            smoother.name,
            smoother.order,
            int(tokens),
            int(unknown),
            perplexity(smoother, log10, tokens).tolist(),
            float((spelling_bits - log10 * np.log2(10)) / size) if smoother.normalised else None,
        )
        for smoother, log10 in zip(smoothers, log10s, strict=True)
    ]
    return counts.session.table(_COLUMNS, *zip(*rows, strict=True))


def _symbols(unit: str, tokens: pa.Array, times: Ints | None = None) -> Floats:
    """How often each of the 256 bytes, and then the end of a token, is needed to spell some tokens."""
    if unit == "byte":
        spelled, lengths = bytes(map(BYTES.__getitem__, tokens.to_pylist())), 1
    else:
        spelled, lengths = utf8(tokens), pc.binary_length(tokens).to_numpy()
    weights = None if times is None else times.repeat(lengths)
    return np.hstack(
        [np.bincount(np.frombuffer(spelled, np.uint8), weights, 256), len(tokens) if times is None else times.sum()]
    )


def _symbol_bits(counts: Counts) -> Floats:
    """What each symbol of an unknown token costs: add-one frequencies, with each known type counted once."""
    seen = _symbols(counts.settings.unit, counts.vocabulary.column) + 1
    return np.asarray(np.log2(seen.sum() / seen))


def sparsity_against(counts: Counts, tables: Iterable[pa.Table], progress: Progress | None) -> DuckDBPyRelation:
    stream = Stream(counts, counts.settings.order, as_documents=False, progress=progress)

    def cover(part: Matched) -> Ints:
        figures = np.array([(0, (part.batch.tokens - n + 1).clip(0).sum()) for n in counts.settings.orders])
        for _, batch, matches in part.stretches:
            for found in matches:
                seen = (found.cells != MISSING) & (found.places >= batch.given)
                figures[found.level.order - 1, 0] += np.count_nonzero(seen)
        return figures

    totals = np.sum([figures for _, figures in stream.map(cover, tables)], axis=0).tolist()
    shares = [(total - seen) / total if total else None for seen, total in totals]
    return counts.session.relation(
        "SELECT * REPLACE ((?::DOUBLE[])[ngram_order] AS unseen_share) FROM sparsity()", [shares]
    )
