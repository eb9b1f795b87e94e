"""Measure models on text that they have not seen."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyRelation

from luna_db.arrays import Floats, Ints
from luna_db.lm.model import LanguageModel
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
    "model": "VARCHAR",
}


def evaluate(
    session: Session, feed: Feed[LanguageModel], tables: Iterable[pa.Table], smoothers: list[str | None]
) -> DuckDBPyRelation:
    """A row for each model. The text is read once, and cut once for each vocabulary."""
    vocabularies = list(dict.fromkeys(model.vocabulary for model in feed.models))

    def measure(first: Slice) -> list[Floats]:
        parts = [
            first,
            *(Slice.of(first.tables, one.session, one.column, as_documents=True) for one in vocabularies[1:]),
        ]
        batches = {one: part.batch for one, part in zip(vocabularies, parts, strict=True)}
        log10 = [(batch := batches[model.vocabulary]).sums(model.log_probs(batch)).sum() for model in feed.models]
        size = pc.sum(pc.binary_length(first.texts)).as_py() + len(first.texts)
        return [np.array([size, *log10]), *map(_tally, vocabularies, parts)]

    measured = [figures for _, figures in feed.map(measure, tables)]
    (size, *log10s), *tallies = (np.sum(column, axis=0) for column in zip(*measured, strict=True))
    costs = {
        vocabulary: (int(tally[0]), int(tally[1]), tally[2:] @ _symbol_bits(vocabulary) if tally[1] else 0.0)
        for vocabulary, tally in zip(vocabularies, tallies, strict=True)
    }
    rows = []
    for model, smoother, log10 in zip(feed.models, smoothers, log10s, strict=True):
        tokens, unknown, spelling_bits = costs[model.vocabulary]
        bits = float((spelling_bits - log10 * np.log2(10)) / size) if is_normalised(model) else None
        surprise = perplexity(model, log10, tokens).tolist()
        rows.append((smoother, getattr(model, "order", None), tokens, unknown, surprise, bits, model.name))
    return session.table(_COLUMNS, *zip(*rows, strict=True))


def _tally(vocabulary: Vocabulary, part: Slice) -> Floats:
    """The tokens, the unknown ones, and then the symbols that spell those."""
    tokens, unknown = part.encoded.tokens, np.flatnonzero(part.ids == UNKNOWN)
    times = np.bincount(part.encoded.codes, minlength=len(tokens))[unknown]
    spelled = _symbols(vocabulary.tokenizer.spell(tokens.take(unknown)), times)
    return np.hstack([part.batch.tokens.sum(), times.sum(), spelled])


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
