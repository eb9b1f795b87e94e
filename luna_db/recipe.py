"""The kinds of model that `train` makes, the options that each takes, and what to choose when the user does not say."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from luna_db.errors import LunaError, require_choice, require_count, require_text

LANGUAGE_MODELS = ("nnlm", "rnn", "lstm", "gpt")
NETWORKS = (*LANGUAGE_MODELS, "elmo")
KINDS = (*LANGUAGE_MODELS, "svd", "word2vec", "elmo", "dan")
MINUTES = 5.0
HEAD_WIDTH = 32
# In a smaller corpus most types are rare, so each gets an embedding.
_SMALL = 5_000


@dataclass(frozen=True)
class Recipe:
    kind: str
    width: int
    # The most types that get an embedding of their own, and how often each must occur.
    vocabulary: int
    min_count: int
    seed: int
    layers: int = 1
    # How many tokens nnlm and gpt look back, how far back rnn, lstm and elmo pass a gradient,
    # and how many svd and word2vec see on each side.
    context: int = 1
    # Tokens for each step.
    batch: int = 1
    learning_rate: float = 1
    dropout: float = 0
    # Training ends with whichever runs out first.
    epochs: float = 1
    minutes: float | None = None
    cbow: bool = False
    label: str | None = None

    def __post_init__(self) -> None:
        require_choice("the kind of model", self.kind, KINDS)
        limits = {"width": 4096, "layers": 48, "vocabulary": 2**24 - 1, "min_count": 2**40, "batch": 2**20}
        for name, most in (limits | {"context": 4096 if self.kind in NETWORKS else 100}).items():
            require_count(_option(name), getattr(self, name), 1, most)
        require_count("--seed", self.seed, 0, 2**63 - 1)
        if self.kind == "gpt" and self.width % HEAD_WIDTH:
            raise LunaError(f"--width cannot be {self.width} for gpt. Give a multiple of {HEAD_WIDTH}.")
        _require_positive("--learning-rate", self.learning_rate)
        _require_positive("--epochs", self.epochs)
        if self.minutes is not None:
            _require_positive("--minutes", self.minutes)
        if not (isinstance(self.dropout, int | float) and 0 <= self.dropout < 1):
            raise LunaError(f"--dropout cannot be {self.dropout!r}. Give a share below 1, such as 0.2.")
        if self.label is not None:
            require_text(self.label)

    @classmethod
    def for_corpus(cls, kind: str, tokens: int, *, wordlike: bool, **chosen: Any) -> Self:
        require_choice("the kind of model", kind, KINDS)
        # Plain numbers, whatever types they came in, since the recipe is stored as JSON.
        chosen = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in chosen.items()
            if value is not None
        }
        usual = _usual(kind, tokens, wordlike)
        for name in sorted(chosen.keys() - usual):
            raise not_for(kind, name, [other for other in KINDS if name in _usual(other)])
        if {"epochs", "minutes"} <= chosen.keys():
            raise LunaError("--minutes and --epochs are two ways to say how long. Give one of them.")
        if "epochs" in chosen:
            chosen["minutes"] = None
        return cls(kind, **usual | chosen)

    @property
    def settings(self) -> dict[str, Any]:
        """The options that its kind takes."""
        return {name: getattr(self, name) for name in _usual(self.kind)}

    def share_done(self, seconds: float, epochs: float) -> float:
        return min(max(seconds / (60 * (self.minutes or math.inf)), epochs / self.epochs), 1)

    def most_parameters(self, classes: int) -> int:
        """For a network, an upper limit that is known before any is allocated."""
        squares = (1 + 8 * self.layers) * (1 + (self.kind == "elmo")) + self.context * (self.kind == "nnlm")
        return (classes + squares * (self.width + 2) + 4) * (self.width + 1)


def _usual(kind: str, tokens: int = 1, wordlike: bool = True) -> dict[str, Any]:
    """A small corpus is read more often, since a model needs so many steps before it has learnt anything."""
    if kind in NETWORKS:
        return {
            "width": 64 if tokens < 30_000 else 128 if tokens < 200_000 else 192,
            "layers": 2 if kind == "gpt" else 1,
            "context": {"nnlm": 4 if wordlike else 12, "gpt": 128}.get(kind, 48 if wordlike else 64),
            "vocabulary": 30_000,
            "min_count": 1 if tokens < _SMALL else 2,
            "batch": min(max(tokens // 250, 128), 1400),
            "learning_rate": {"nnlm": 0.003, "rnn": 0.003, "gpt": 0.005}.get(kind, 0.008),
            "dropout": 0.4 if 30_000 <= tokens < 200_000 else 0.3,
            "epochs": max(20, 40_000 // tokens),
            "minutes": MINUTES,
            "seed": 0,
        }
    if kind == "dan":
        return {
            "label": None,
            "width": 64,
            "layers": 2,
            "vocabulary": 100_000,
            "min_count": 1,
            "batch": min(max(tokens // 150, 64), 4500),
            "learning_rate": 0.1,
            "dropout": 0.3,
            "epochs": min(max(5, 20_000 // tokens), 200),
            "minutes": MINUTES,
            "seed": 0,
        }
    usual = {"width": 100, "context": 5, "vocabulary": 100_000, "min_count": 1 if tokens < _SMALL else 5, "seed": 0}
    if kind == "svd":
        return usual | {"context": 7}
    epochs = min(max(5, 1_000_000 // tokens), 500)
    return usual | {"cbow": False, "learning_rate": 0.025, "epochs": epochs, "minutes": MINUTES}


def not_for(kind: str, name: str, takers: list[str] | tuple[str, ...]) -> LunaError:
    return LunaError(f"{_option(name)} is for {', '.join(takers)}, and not for {kind}. Leave it out.")


def uses(name: str, kind: str) -> str:
    """A command that a trained model is good for."""
    return {
        "dan": f"luna classify DB TEXT --model {name}",
        "elmo": f"luna similar DB WORD --in SENTENCE --model {name}",
    }.get(kind, f"luna {'score DB TEXT' if kind in NETWORKS else 'similar DB WORD'} --model {name}")


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _require_positive(option: str, value: float) -> None:
    if isinstance(value, bool) or not (isinstance(value, int | float) and 0 < value < math.inf):
        raise LunaError(f"{option} cannot be {value!r}. Give a number above 0.")
