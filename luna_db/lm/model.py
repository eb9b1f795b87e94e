"""The seam between a language model and what is asked of it. A model needs only `LanguageModel`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from luna_db.arrays import Floats, Ints, Runs
from luna_db.lm.draw import Wheel
from luna_db.settings import BOUNDARY
from luna_db.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Batch(Runs):
    """Texts as ids. As documents, each has a boundary at both ends, and the first of those is given, not predicted."""

    as_documents: bool

    @classmethod
    def of_texts(cls, texts: Runs, *, as_documents: bool) -> "Batch":
        ids, offsets = texts.ids, texts.offsets.astype(np.int64)
        if as_documents:
            ids = np.insert(ids, offsets.repeat(2)[1:-1], BOUNDARY)
            offsets = offsets + 2 * np.arange(len(offsets))
        return cls(ids, offsets, as_documents)

    @property
    def tokens(self) -> Ints:
        """How many tokens of each text are predicted."""
        return self.lengths - self.as_documents

    def sums(self, log_probs: Floats) -> Floats:
        """Each text's total, over what is predicted."""
        filled = self.lengths > 0
        firsts, sums = self.offsets[:-1][filled], np.zeros(len(self))
        if self.as_documents:
            log_probs[firsts] = 0
        sums[filled] = np.add.reduceat(log_probs, firsts)
        return sums


@dataclass(frozen=True)
class Row:
    """A token's probability is its weight over `total`. Ids rise from a document's end; "unknown" is last."""

    ids: Ints
    weights: Ints
    total: float = 1.0
    # Gives how often the corpus has the tokens at some places of the row here, if the model knows.
    counts: Callable[[Ints], Any] | None = None


class LanguageModel(Protocol):
    """Anything that gives the next token a probability."""

    @property
    def name(self) -> str: ...

    @property
    def vocabulary(self) -> Vocabulary:
        """Its ids, and the tokeniser that leads to them."""

    def log_probs(self, texts: Batch) -> Floats:
        """For each id, log10 of its probability after those before it in its text."""

    def start(self, prompt: list[int]) -> Hashable:
        """The state after some ids. Equal states must have equal futures: sampling reuses rows, and spots loops."""

    def step(self, state: Any, token: int) -> Hashable: ...

    def distribution(self, state: Any) -> Row: ...


@dataclass
class Walk:
    """A generated text."""

    ids: list[int]
    ended: bool = False
    cycle: list[int] | None = None


@dataclass(frozen=True)
class Pace:
    """How a model likes to be fed. It says so with a method `pace`, if the defaults do not suit it."""

    # A long input comes in slices of this size, and so many go alone before they may overlap. None is all.
    slice_bytes: int = 2_500_000
    alone: int | None = None
    # If its states seldom recur: how many texts to grow side by side, through its method `distributions`.
    lanes: int | None = None

    @classmethod
    def of_all(cls, paces: Iterable["Pace"]) -> "Pace":
        sizes, alone, lanes = zip(*map(astuple, paces), strict=True)
        return cls(min(sizes), None if None in alone else max(alone), min(filter(None, lanes), default=None))


def pace_of(model: object) -> Pace:
    return getattr(model, "pace", Pace)()


def distributions(model: LanguageModel, states: Sequence[Any]) -> Iterator[Row]:
    """The rows at some states that have taken as many steps from one start."""
    together: Callable[[Sequence[Any]], Iterator[Row]] | None = getattr(model, "distributions", None)
    return together(states) if together else map(model.distribution, states)


@runtime_checkable
class Counted(Protocol):
    """A model that rests on n-grams, and can show which it used."""

    @property
    def normalised(self) -> bool:
        """Whether its scores are probabilities."""

    def reasons(self, texts: Batch) -> tuple[Ints, Ints, Ints, Floats]:
        """For each id: the length of the n-gram that was used, its count, its context's, and the weight passed down."""


@runtime_checkable
class Drawing(Protocol):
    """A model with quicker ways to the same samples."""

    def wheel(self, state: Any) -> Wheel | None:
        """What draws from `distribution`, if that is quicker than building it."""

    def walks(self, state: Any, texts: int, length: int, seed: int) -> Iterable[Walk] | None:
        """The texts that drawing one by one would give, if many at once are quicker."""
