"""From a corpus to a stored model, and from those rows back to a `LanguageModel`."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.index.stream import Stream
from luna_db.lm.folding import Folding
from luna_db.lm.model import Pace
from luna_db.lm.neural.model import Layout, NeuralModel, device_named, on_cores
from luna_db.lm.neural.networks import Network
from luna_db.lm.neural.reading import Stretches
from luna_db.lm.neural.training import Training
from luna_db.lm.recipe import Recipe
from luna_db.settings import BOUNDARY
from luna_db.store import models
from luna_db.store.models import Check, Stored
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import ListedVocabulary, Vocabulary

# In a smaller corpus most types are seen once, so they are not folded.
_FOLDING_FROM = 5_000
# A weight, its gradient, two moments and the best copy.
_WEIGHT_BYTES = 20


def train(
    session: Session,
    name: str,
    recipe: Recipe,
    device: torch.device,
    folder: Path,
    report: Callable[[float, float, list[Check]], None],
) -> tuple[Stored, bool]:
    """Also says whether it was interrupted. The tokens wait in a file in `folder`, so the corpus may be of any size."""
    counts, stream = session.arrays("SELECT count FROM _luna.types")["count"], Stream(session)
    classes, rare = _classes(counts, recipe.vocabulary)
    if recipe.most_parameters(rare + 1) * _WEIGHT_BYTES > 2 * session.room:
        raise LunaError("a model of that size would pass --memory. Lower --width, --layers or --vocabulary.")
    seen = np.bincount(classes, np.insert(counts, 0, session.totals.documents), rare + 1)
    with tempfile.TemporaryFile(dir=folder) as file, on_cores(session.threads), torch.random.fork_rng():
        ids = np.memmap(file, np.min_scalar_type(rare), "w+", shape=stream.ids.size + 1).view(np.ndarray)
        for start, some in stream.ids.chunks():
            ids[start : start + len(some)] = classes.take(some)
        torch.manual_seed(recipe.seed)
        documents = Stretches.whole(stream.documents.starts, stream.documents.tokens + 1)
        outcome = Training(recipe, ids, documents, seen, device).run(report)
    weights = {key: np.atleast_2d(array) for key, array in outcome.weights.items()}
    tokens, rule = Vocabulary(session).column, session.settings.rule
    return Stored(
        name, recipe.kind, asdict(recipe), rule, tokens, classes[1:], weights, outcome.checks
    ), outcome.interrupted


def _classes(counts: Ints, most: int) -> tuple[Ints, int]:
    """A class for each id, and the last class, which the rare types share with "unknown"."""
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    kept = kept[counts[kept] > (counts.sum() >= _FOLDING_FROM)]
    classes = np.full(len(counts) + 1, len(kept) + 1, np.int32)
    classes[BOUNDARY], classes[kept + 1] = 0, np.arange(1, len(kept) + 1)
    return classes, len(kept) + 1


def load(session: Session, name: str, counted: Vocabulary) -> NeuralModel:
    """It shares the `counted` vocabulary if its own is the same."""
    try:
        stored = models.read(session, name)
        network = _network(stored)
    except (LunaError, ValueError, TypeError, KeyError, AttributeError, RuntimeError) as error:
        raise LunaError(
            f"the model {name} is damaged: its weights do not fit its settings and vocabulary. "
            f"Train it again, with --name {name} --force."
        ) from error
    if stored.rule != session.settings.rule:
        vocabulary: Vocabulary = ListedVocabulary(
            session.sibling(replace(session.settings, rule=stored.rule)), stored.tokens
        )
    else:
        vocabulary = counted if stored.tokens.equals(counted.column) else ListedVocabulary(session, stored.tokens)
    classes = len(network.bias)
    folding = Folding(np.hstack([0, stored.classes, classes - 1]))
    layout = Layout(classes, folding, start=0, pace=Pace(250_000, lanes=128), tokens=4096, chunk=64)
    return NeuralModel(name, vocabulary, network.eval().to(device_named(None)), layout)


def _network(stored: Stored) -> Network:
    recipe, classes = Recipe(**stored.settings), len(stored.weights["embedding"])
    # Checked first, so that a file cannot ask for far more memory than it holds weights.
    if recipe.most_parameters(classes) > 20 * stored.parameters:
        raise ValueError("too few weights")
    if not np.array_equal(np.union1d(stored.classes, [classes - 1]), np.arange(1, classes)) or stored.tokens.null_count:
        raise ValueError("other classes")
    if not all(np.isfinite(matrix).all() for matrix in stored.weights.values()):
        raise ValueError("weights that are not numbers")
    with torch.random.fork_rng():
        network = Network(recipe, classes)
    vectors = {key for key, tensor in network.state_dict().items() if tensor.dim() == 1}
    weights = {key: matrix.ravel() if key in vectors else matrix for key, matrix in stored.weights.items()}
    network.load_state_dict({key: torch.from_numpy(array) for key, array in weights.items()})
    return network
