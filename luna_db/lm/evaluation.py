"""Measure models on text that they have not seen."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyRelation

from luna_db.arrays import Floats, Ints
from luna_db.lm.model import Counted
from luna_db.lm.scoring import is_normalised, perplexity
from luna_db.lm.streaming import Feed, Slice
from luna_db.settings import UNKNOWN
from luna_db.store.session import Session
from luna_db.tokens.encoding import utf8
from luna_db.tokens.vocabulary import Vocabulary

_COLUMNS = {
    "smoothing": "VARCHAR",
    "ngram_order": "INTEGER",
    "tokens": "BIGINT",
    "unknown": "BIGINT",
    "perplexity": "DOUBLE",
    "bits_per_byte": "DOUBLE",
}


def evaluate(session: Session, feed: Feed, tables: Iterable[pa.Table]) -> DuckDBPyRelation:
    models, vocabulary = feed.models, feed.models[0].vocabulary
    spell = vocabulary.tokenizer.spell

    def measure(part: Slice) -> tuple[Floats, Ints, Floats]:
        batch, tokens = part.batch, part.encoded.tokens
        log10 = np.array([batch.sums(model.log_probs(batch)).sum() for model in models])
        size = pc.sum(pc.binary_length(part.texts)).as_py() + len(part.texts)
        unknown = np.flatnonzero(part.ids == UNKNOWN)
        times = np.bincount(part.encoded.codes, minlength=len(tokens))[unknown]
        spelled = _symbols(spell(tokens.take(unknown)), times)
        return log10, np.array([batch.tokens.sum(), times.sum(), size]), spelled

    parts = [figures for _, figures in feed.map(measure, tables)]
    log10s, (tokens, unknown, size), spelled = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
    spelling_bits = spelled @ _symbol_bits(vocabulary) if unknown else 0.0
    rows = [
        (
            model.name,
            model.order if isinstance(model, Counted) else None,
            int(tokens),
            int(unknown),
            perplexity(model, log10, tokens).tolist(),
            float((spelling_bits - log10 * np.log2(10)) / size) if is_normalised(model) else None,
        )
        for model, log10 in zip(models, log10s, strict=True)
    ]
    return session.table(_COLUMNS, *zip(*rows, strict=True))


def _symbols(tokens: pa.Array, times: Ints | None = None) -> Floats:
    """How often each of the 256 bytes, and then the end of a token, is needed to spell some tokens."""
    spelled, lengths = utf8(tokens), pc.binary_length(tokens).to_numpy()
    weights = None if times is None else times.repeat(lengths)
    return np.hstack(
        [np.bincount(np.frombuffer(spelled, np.uint8), weights, 256), len(tokens) if times is None else times.sum()]
    )


def _symbol_bits(vocabulary: Vocabulary) -> Floats:
    """What each symbol of an unknown token costs: add-one frequencies, with each known type counted once."""
    seen = _symbols(vocabulary.tokenizer.spell(vocabulary.column)) + 1
    return np.asarray(np.log2(seen.sum() / seen))
