"""Word vectors by prediction: skip-gram or CBOW with negative sampling (Mikolov and others, 2013), in gensim."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, Word2Vec

from luna_db.arrays import Ints, batches, pieces, ranges
from luna_db.errors import LunaError
from luna_db.index.stream import Stream
from luna_db.lm import learning
from luna_db.lm.learning import Outcome, Report
from luna_db.recipe import Recipe
from luna_db.store.session import Session

# gensim is handed at most so many tokens at a time. In between, the clock is read and the rate is lowered.
_TOKENS, _STRETCH = 4_000_000, 100_000
# A smaller corpus takes one core, on which a seed gives the same model each time.
_SHARED_FROM = 200_000


def train(session: Session, recipe: Recipe, folder: Path, report: Report) -> Outcome:
    started, counts = time.perf_counter(), session.arrays("SELECT count FROM _luna.types")["count"]
    kept = learning.commonest(counts, recipe, least=2)
    learning.require_room(len(kept) * recipe.width * 4 * 4, session.room)
    # gensim's words are our ids, each spelled with as many digits and a space. It skips those that it does not know.
    digits, stream = len(str(len(counts))), Stream(session)
    spelled = np.strings.add(np.strings.zfill(np.arange(len(counts) + 1).astype(f"S{digits}"), digits), b" ")
    names = np.strings.rstrip(spelled[kept + 1]).astype(str).tolist()
    model = Word2Vec(
        vector_size=recipe.width,
        window=recipe.context,
        sg=int(not recipe.cbow),
        min_count=1,
        seed=recipe.seed % 2**32,
        workers=session.threads if session.totals.tokens >= _SHARED_FROM else 1,
    )
    model.build_vocab_from_freq(dict(zip(names, counts[kept].tolist(), strict=True)))
    ids = learning.mapped((some for _, some in stream.ids.chunks()), np.min_scalar_type(len(counts)), folder)
    outcome, epochs, done, pace = Outcome(learning.numbered(kept, len(counts), 0)), 0.0, 0.0, 0.0
    file = folder / "word2vec.txt"
    try:
        for starts, lengths in _shuffled(stream, recipe):
            before, tokens = done, int(lengths.sum())
            last_epochs = epochs + tokens / session.totals.tokens
            after = recipe.share_done(time.perf_counter() - started + pace * tokens, last_epochs)
            begun, text = time.perf_counter(), spelled.take(ids[ranges(starts, lengths)]).view(np.uint8)
            text[lengths.cumsum() * (digits + 1) - 1] = ord("\n")
            file.write_bytes(text.data)
            model.train(
                corpus_file=str(file),  # which it reads with no Python, on every core
                total_words=tokens,
                epochs=1,
                start_alpha=recipe.learning_rate * max(1 - before, 0.004),
                end_alpha=recipe.learning_rate * max(1 - after, 0.004),
            )
            epochs, done, pace = last_epochs, after, (time.perf_counter() - begun) / tokens
            report(done, epochs, [])
            if done > 1 - 1e-9:
                break
    except KeyboardInterrupt:
        if not epochs:
            raise
        outcome.interrupted = True
    finally:
        file.unlink(missing_ok=True)
    outcome.epochs, outcome.weights["embedding"] = round(epochs, 9), model.wv[names]
    if not all(np.abs(weights).max() < 1e3 for weights in (model.wv.vectors, model.syn1neg)):
        raise LunaError("training diverged, so no model was stored. Lower --learning-rate.")
    return outcome


def _shuffled(stream: Stream, recipe: Recipe) -> Iterator[tuple[Ints, Ints]]:
    """The starts and lengths of some documents at a time, without end. A long one is cut as gensim would."""
    _, starts, lengths = pieces(stream.documents.starts + 1, stream.documents.tokens, MAX_WORDS_IN_BATCH)
    random, size = np.random.default_rng(recipe.seed), min(_TOKENS, int(lengths.sum() * recipe.epochs / 20) + 1)
    # Neighbouring documents share words, whose vectors are then in the cache, so they are shuffled in stretches.
    stretches = batches(lengths, min(_STRETCH, size // 10 + 1))
    while True:
        order = np.r_[tuple(stretches[number] for number in random.permutation(len(stretches)))]
        for part in batches(lengths[order], size):
            yield starts[order[part]], lengths[order[part]]
