"""Train a Deep Averaging Network on a column of the documents, and test it."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from luna_db.arrays import Ints, Runs, batches, paired, ranges, running_totals
from luna_db.errors import LunaError
from luna_db.index.stream import Stream
from luna_db.lm import learning
from luna_db.lm.learning import Outcome, Report, Tested
from luna_db.recipe import Recipe
from luna_db.store.models import Check
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import Vocabulary
from luna_db.vectors.averaging import Averaging
from luna_db.vectors.classifier import Classifier
from luna_db.vectors.labels import Labelled

# A step takes at most so many documents. There are up to so many checks, each on at most so many tokens.
_DOCUMENTS, _CHECKS, _CHECKED_TOKENS = 128, 10, 500_000
# A layer has a gradient at every step, and an embedding seldom, so the layers learn at this share of the rate.
_LAYER_RATE = 0.03
_TINY = 1e-8


def train(session: Session, recipe: Recipe, folder: Path, report: Report) -> Outcome:
    assert recipe.label is not None
    started, stream = time.perf_counter(), Stream(session)
    labelled = Labelled.of(session, recipe.label, recipe.seed)
    classes, bigrams = _features(session, recipe, stream.documents.doc_ids[labelled.learnt])
    tokens, own = int(classes.max()), np.insert(classes, 0, 0)
    learning.require_room((tokens + len(bigrams)) * recipe.width * 4 * 4, session.room)
    ids = learning.mapped((own.take(some) for _, some in stream.ids.chunks()), np.min_scalar_type(-tokens - 1), folder)
    outcome = Outcome(classes, labels=labelled.labels, documents=len(labelled.learnt))
    outcome.unlabelled = int(np.sum(labelled.codes < 0))
    random = np.random.default_rng(recipe.seed)
    network = Averaging.untrained(recipe, tokens, bigrams, len(labelled.labels.names), random)
    with np.errstate(over="ignore", invalid="ignore"):
        _Training(recipe, network, ids, stream, labelled, random, started).run(outcome, report)
    if not outcome.weights:
        raise LunaError("training diverged, so no model was stored. Lower --learning-rate.")
    counted = Vocabulary(session)
    outcome.tested = _test(stream, Classifier(outcome.stored("", recipe, counted), counted), labelled)
    return outcome


def _features(session: Session, recipe: Recipe, doc_ids: Ints) -> tuple[Ints, Ints]:
    """Each type's id in the model, and the bigrams of those ids that recur. Only these documents have a say."""
    windows = "FROM _luna_windows(2) SEMI JOIN _luna_learnt USING (doc_id)"
    seen = session.arrays(
        f"SELECT w1, count(*) AS count {windows} WHERE w1 > 0 GROUP BY w1", _luna_learnt={"doc_id": doc_ids}
    )
    counts = np.zeros(session.totals.types, np.int64)
    counts[seen["w1"] - 1] = seen["count"]
    classes = learning.numbered(np.sort(learning.commonest(counts, recipe, least=1)), len(counts), first=1)
    query = f"SELECT w1, w2 {windows} GROUP BY ALL HAVING count(*) >= ? ORDER BY count(*) DESC, w1, w2 LIMIT ?"
    found = session.arrays(query, [max(recipe.min_count, 2), recipe.vocabulary])
    first, second = (np.insert(classes, 0, 0).take(ids) for ids in found.values())
    known = (first >= 0) & (second >= 0)
    # The bigram of an empty text is there so that there always is one.
    return classes, np.union1d(paired(first[known], second[known]), np.zeros(1, np.int64))


class _Training:
    """By AdaGrad, with a rate that falls to 0. An embedding has one sum of squares for all its places."""

    def __init__(
        self,
        recipe: Recipe,
        network: Averaging,
        ids: Ints,
        stream: Stream,
        labelled: Labelled,
        random: np.random.Generator,
        started: float,
    ) -> None:
        self._recipe, self._network, self._ids, self._random, self._started = recipe, network, ids, random, started
        self._starts, self._lengths = stream.documents.starts, stream.documents.tokens + 2
        self._codes, self._learnt = labelled.codes, labelled.learnt
        self._sample = self._few(self._learnt)
        self._checked = self._few(labelled.checked) if len(labelled.checked) else self._sample
        self._squares = np.zeros(len(network.features), np.float32)
        self._layer_squares = [np.zeros_like(layer) for layer in network.layers]

    def _few(self, documents: Ints) -> Ints:
        shuffled = self._random.permutation(documents)[:3000]
        return np.asarray(shuffled[batches(self._lengths[shuffled], _CHECKED_TOKENS)[0]])

    def _texts(self, documents: Ints) -> Runs:
        lengths = self._lengths[documents]
        return Runs(self._ids[ranges(self._starts[documents], lengths)], running_totals(lengths))

    def run(self, outcome: Outcome, report: Report) -> None:
        seen, done, due = 0, 0.0, 1 / _CHECKS
        try:
            for documents in self._batches():
                self._step(documents, self._recipe.learning_rate * (1 - done))
                outcome.epochs = (seen := seen + len(documents)) / len(self._learnt)
                done = self._recipe.share_done(time.perf_counter() - self._started, outcome.epochs)
                if done >= due:
                    self._check(outcome)
                    due = min(due + 1 / _CHECKS, 1)
                report(done, outcome.epochs, outcome.checks)
                if done == 1:
                    break
        except KeyboardInterrupt:
            if not seen:
                raise
            outcome.interrupted = True
            self._check(outcome)

    def _batches(self) -> Iterator[Ints]:
        while True:
            order, most = self._random.permutation(self._learnt), self._recipe.batch
            for part in batches(np.maximum(self._lengths[order] - 2, most // _DOCUMENTS + 1), most):
                yield order[part]

    def _step(self, documents: Ints, rate: float) -> None:
        network, texts, dropout = self._network, self._texts(documents), self._recipe.dropout
        bags = network.bags(texts, self._random.random((len(texts.ids), 2), np.float32) >= dropout)
        # These texts have few features between them, so their bags make a small dense matrix.
        rows, columns = np.unique(bags.ids, return_inverse=True)
        shares = np.zeros((len(bags), len(rows)), np.float32)
        cells = (np.arange(len(bags)) * len(rows)).repeat(bags.lengths) + columns
        np.add.at(shares.ravel(), cells, bags.values / np.float32(1 - dropout))
        embeddings = network.features.take(rows, 0)
        by_means, by_layers = network.gradients(shares @ embeddings, self._codes[documents])
        slopes = shares.T @ by_means
        self._squares[rows] += np.einsum("ij,ij->i", slopes, slopes) / slopes.shape[1]
        slopes *= (rate / np.sqrt(self._squares[rows] + _TINY))[:, None]
        network.features[rows] = embeddings - slopes
        for layer, squares, slope in zip(network.layers, self._layer_squares, by_layers, strict=True):
            squares += slope**2
            layer -= _LAYER_RATE * rate * slope / np.sqrt(squares + _TINY)

    def _check(self, outcome: Outcome) -> None:
        """Measure, and keep the weights if they are the best so far."""
        learnt, checked = map(self._perplexity, (self._sample, self._checked))
        if checked < min([math.inf, *(check.perplexity for check in outcome.checks)]):
            outcome.weights = self._network.weights()
        outcome.checks.append(Check(outcome.epochs or 0, time.perf_counter() - self._started, learnt, checked))

    def _perplexity(self, documents: Ints) -> float:
        chances = self._network.probabilities(self._texts(documents))[np.arange(len(documents)), self._codes[documents]]
        return float(np.nan_to_num(np.exp(-np.log(chances.clip(_TINY), dtype=float).mean()), nan=math.inf))


def _test(stream: Stream, classifier: Classifier, labelled: Labelled) -> Tested | None:
    table = "holdout" if labelled.tested is None else "documents"
    tables = stream.session.texts(
        f"{stream.session.settings.counted_columns}, doc_id, {labelled.spelled} AS truth",
        table,
        f"{labelled.spelled} IS NOT NULL",
    )
    if labelled.tested is not None:
        doc_ids = stream.documents.doc_ids[labelled.tested]
        tables = (some.filter(np.isin(some["doc_id"].to_numpy(), doc_ids)) for some in tables)
    truths, right = Counter[str](), 0
    for part, found in classifier.of_tables(tables, None):
        truths.update(true := [label for some in part for label in some["truth"].to_pylist()])
        right += sum(map(str.__eq__, true, found["label"].to_pylist()))
    if not (total := truths.total()):
        return None
    [(commonest, times)] = truths.most_common(1)
    return Tested(total, right / total, commonest, times / total, labelled.tested is None)
