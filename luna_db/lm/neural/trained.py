"""From a corpus to a network's weights, and from those rows back to a `LanguageModel`."""

from pathlib import Path

import numpy as np
import torch

from luna_db.index.stream import Stream
from luna_db.lm import learning
from luna_db.lm.folding import Folding
from luna_db.lm.learning import Outcome, Report
from luna_db.lm.model import Pace
from luna_db.lm.neural.model import Layout, NeuralModel, device_named, on_cores
from luna_db.lm.neural.networks import Network
from luna_db.lm.neural.reading import Stretches
from luna_db.lm.neural.training import Training
from luna_db.recipe import Recipe
from luna_db.store.models import NO_ROW, Stored
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import Vocabulary

# A weight, its gradient, two moments and the best copy.
_WEIGHT_BYTES = 20


def train(session: Session, recipe: Recipe, folder: Path, report: Report, device: torch.device) -> Outcome:
    counts, stream = session.arrays("SELECT count FROM _luna.types")["count"], Stream(session)
    kept = np.sort(learning.commonest(counts, recipe))
    outcome, size = Outcome(learning.numbered(kept, len(counts), first=1)), len(kept) + 2
    learning.require_room(recipe.most_parameters(size) * _WEIGHT_BYTES, session.room)
    classes = _folding(outcome.classes, size).classes
    seen = np.bincount(classes[:-1], np.insert(counts, 0, session.totals.documents), size)
    ids = learning.mapped((classes.take(some) for _, some in stream.ids.chunks()), np.min_scalar_type(size), folder)
    with on_cores(session.threads), torch.random.fork_rng():
        torch.manual_seed(recipe.seed)
        documents = Stretches.whole(stream.documents.starts, stream.documents.tokens + 1)
        Training(recipe, ids, documents, seen, device).run(outcome, report)
    return outcome


def _folding(classes: np.ndarray, size: int) -> Folding:
    """The first class is the boundary. The rare types share the last with "unknown"."""
    return Folding(np.hstack([0, classes, NO_ROW]) % size)


def load(stored: Stored, counted: Vocabulary) -> NeuralModel:
    network = _network(stored).eval().to(device_named(None))
    size = len(network.bias)
    layout = Layout(size, _folding(stored.classes, size), start=0, pace=Pace(250_000, lanes=128), tokens=4096, chunk=64)
    return NeuralModel(stored.name, counted.of_model(stored.rule, stored.tokens), network, layout)


def _network(stored: Stored) -> Network:
    size = len(stored.weights["embedding"])
    # Checked first, so that a file cannot ask for far more memory than it holds weights.
    if stored.recipe.most_parameters(size) > 20 * stored.parameters:
        raise ValueError("too few weights")
    if not np.array_equal(stored.classes[stored.classes != NO_ROW], np.arange(1, size - 1)):
        raise ValueError("other classes")
    with torch.random.fork_rng():
        network = Network(stored.recipe, size)
    own = dict(network.named_parameters())
    if {key: (1, *one.shape)[-2:] for key, one in own.items()} != {
        key: matrix.shape for key, matrix in stored.weights.items()
    }:
        raise ValueError("other shapes")
    for key, parameter in own.items():
        parameter.data = torch.from_numpy(stored.weights[key]).view(parameter.shape)
    return network
