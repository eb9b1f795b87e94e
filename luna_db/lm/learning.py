"""What every kind of training starts from, and ends with."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.recipe import NETWORKS, Recipe
from luna_db.store.models import NO_ROW, Check, Labels, Stored
from luna_db.tokens.vocabulary import Vocabulary

# It is told the share that is done, the epochs (None if there are none), and the checks so far.
Report = Callable[[float, float | None, list[Check]], None]


@dataclass(frozen=True)
class Tested:
    """How a classifier did on documents that it did not learn from."""

    documents: int
    accuracy: float
    # The commonest label among them, and its share.
    commonest: str
    baseline: float
    held_out: bool


@dataclass
class Outcome:
    # For each of the corpus's types, its row of the embedding.
    classes: Ints
    weights: dict[str, Ints] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    epochs: float | None = None
    interrupted: bool = False
    # A classifier's. It learnt from so many documents, and so many had no label.
    labels: Labels | None = None
    tested: Tested | None = None
    documents: int = 0
    unlabelled: int = 0

    def stored(self, name: str, recipe: Recipe, counted: Vocabulary) -> Stored:
        """Only a language model needs to know the types that have no row."""
        listed = (self.classes != NO_ROW) | (recipe.kind in NETWORKS)
        tokens, rule = counted.column.filter(listed), counted.session.settings.rule
        return Stored(name, recipe, rule, tokens, self.classes[listed], self.weights, self.labels)


def commonest(counts: Ints, recipe: Recipe, least: int = 0) -> Ints:
    """The places in `counts` of the types that get an embedding, commonest first. There must be at `least` so many."""
    kept = np.argsort(-counts, kind="stable")[: recipe.vocabulary]
    if len(kept := kept[counts[kept] >= recipe.min_count]) < least:
        raise LunaError(
            f"{recipe.kind} needs {least} or more words that occur {recipe.min_count:,} or more times, and has "
            f"{len(kept)}. Add text, lower --min-count or raise --vocabulary."
        )
    return kept


def numbered(kept: Ints, types: int, first: int) -> Ints:
    """For each type, its number among those that are kept."""
    classes = np.full(types, NO_ROW, np.int32)
    classes[kept] = np.arange(first, first + len(kept))
    return classes


def mapped(chunks: Iterable[Ints], kind: np.dtype, folder: Path) -> Ints:
    """Some arrays end to end, and a last 0. They wait in a file with no name, so the corpus may be of any size."""
    with tempfile.TemporaryFile(dir=folder) as file:
        for chunk in chunks:
            file.write(chunk.astype(kind).data)
        file.write(bytes(kind.itemsize))
        file.flush()
        return np.memmap(file, kind, "r").view(np.ndarray)


def require_room(needed: int, room: int) -> None:
    """DuckDB is idle during training, so a model may take some of its share too."""
    if needed > 2 * room:
        raise LunaError("a model of that size would pass --memory. Lower --width or --vocabulary.")
