"""Word vectors by prediction: skip-gram or CBOW with negative sampling (Mikolov and others, 2013), in gensim."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, Word2Vec

from luna_db.arrays import Ints, batches, pieces, ranges, running_totals
from luna_db.errors import LunaError
from luna_db.index.stream import Stream
from luna_db.lm import learning
from luna_db.lm.learning import Outcome, Report
from luna_db.recipe import Recipe
from luna_db.store.session import Session

# gensim is handed at most so many tokens at a time. In between, the clock is read and the rate is lowered.
_TOKENS, _STRETCH = 2_000_000, 100_000
# A smaller corpus takes one core, on which a seed gives the same model each time.
_SHARED_FROM = 200_000


def train(session: Session, recipe: Recipe, folder: Path, report: Report) -> Outcome:
    started, counts = time.perf_counter(), session.arrays("SELECT count FROM _luna.types")["count"]
    kept = learning.commonest(counts, recipe, least=2)
    learning.require_room(len(kept) * recipe.width * 4 * 4, session.room)
    # gensim's words are our ids, spelled out. It skips those that it does not know.
    names, stream = np.full(len(counts) + 1, "", object), Stream(session)
    names[kept + 1] = list(map(str, kept))
    model = Word2Vec(
        vector_size=recipe.width,
        window=recipe.context,
        sg=int(not recipe.cbow),
        min_count=1,
        seed=recipe.seed % 2**32,
        workers=session.threads if session.totals.tokens >= _SHARED_FROM else 1,
    )
    model.build_vocab_from_freq(dict(zip(names[kept + 1], counts[kept].tolist(), strict=True)))
    ids = learning.mapped((some for _, some in stream.ids.chunks()), np.min_scalar_type(len(counts)), folder)
    outcome, epochs, done, pace = Outcome(learning.numbered(kept, len(counts), 0)), 0.0, 0.0, 0.0
    try:
        for starts, lengths in _shuffled(stream, recipe):
            before, tokens = done, int(lengths.sum())
            last_epochs = epochs + tokens / session.totals.tokens
            after = recipe.share_done(time.perf_counter() - started + pace * tokens, last_epochs)
            begun = time.perf_counter()
            model.train(
                _Sentences(names, ids, starts, lengths),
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
    outcome.epochs, outcome.weights["embedding"] = round(epochs, 9), model.wv[names[kept + 1].tolist()]
    if not all(np.abs(weights).max() < 1e3 for weights in (model.wv.vectors, model.syn1neg)):
        raise LunaError("training diverged, so no model was stored. Lower --learning-rate.")
    return outcome


@dataclass
class _Sentences:
    """gensim's own thread spells them out, while the others train."""

    names: Ints
    ids: Ints
    starts: Ints
    lengths: Ints

    def __iter__(self) -> Iterator[list[str]]:
        for part in batches(self.lengths, MAX_WORDS_IN_BATCH):
            words = self.names.take(self.ids[ranges(self.starts[part], self.lengths[part])]).tolist()
            yield from (words[low:high] for low, high in pairwise(running_totals(self.lengths[part]).tolist()))


def _shuffled(stream: Stream, recipe: Recipe) -> Iterator[tuple[Ints, Ints]]:
    """The starts and lengths of some documents at a time, without end. gensim would drop the rest of a long one."""
    _, starts, lengths = pieces(stream.documents.starts + 1, stream.documents.tokens, MAX_WORDS_IN_BATCH)
    random, size = np.random.default_rng(recipe.seed), min(_TOKENS, int(lengths.sum() * recipe.epochs / 20) + 1)
    # Neighbouring documents share words, whose vectors are then in the cache, so they are shuffled in stretches.
    stretches = batches(lengths, min(_STRETCH, size // 10 + 1))
    while True:
        order = np.r_[tuple(stretches[number] for number in random.permutation(len(stretches)))]
        for part in batches(lengths[order], size):
            yield starts[order[part]], lengths[order[part]]
