"""How a neural model is sized and trained, and what to choose when the user does not say."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from luna_db.errors import LunaError, require_choice, require_count

KINDS = ("nnlm", "rnn", "lstm", "gpt")
MINUTES = 5.0
HEAD_WIDTH = 32
# However small a corpus is, a network must read about this many tokens before it has learnt anything.
_LEAST_TOKENS = 40_000


@dataclass(frozen=True)
class Recipe:
    kind: str
    width: int
    layers: int
    # How many tokens nnlm and gpt look back, and how far back the others pass a gradient.
    context: int
    # The most types that get an embedding of their own.
    vocabulary: int
    # Tokens for each step.
    batch: int
    learning_rate: float
    # It rises to this from 0, since nothing can be memorised in the first pass.
    dropout: float
    # Training ends with whichever runs out first.
    epochs: float
    minutes: float | None
    seed: int

    def __post_init__(self) -> None:
        require_choice("the kind of model", self.kind, KINDS)
        limits = {"width": 4096, "layers": 48, "context": 4096, "vocabulary": 2**24, "batch": 2**20}
        for name, most in limits.items():
            require_count(f"--{name}", getattr(self, name), 1, most)
        require_count("--seed", self.seed, 0, 2**63 - 1)
        if self.kind == "gpt" and self.width % HEAD_WIDTH:
            raise LunaError(f"--width cannot be {self.width} for gpt. Give a multiple of {HEAD_WIDTH}.")
        _require_positive("--learning-rate", self.learning_rate)
        _require_positive("--epochs", self.epochs)
        if self.minutes is not None:
            _require_positive("--minutes", self.minutes)
        if not (isinstance(self.dropout, int | float) and 0 <= self.dropout < 1):
            raise LunaError(f"--dropout cannot be {self.dropout!r}. Give a share below 1, such as 0.2.")

    def most_parameters(self, classes: int) -> int:
        """An upper limit, which is known before any is allocated."""
        squares = 1 + 8 * self.layers + self.context * (self.kind == "nnlm")
        return (classes + squares * (self.width + 2) + 4) * (self.width + 1)

    @classmethod
    def for_corpus(cls, kind: str, tokens: int, *, wordlike: bool, **chosen: Any) -> Self:
        chosen = {name: value for name, value in chosen.items() if value is not None}
        if {"epochs", "minutes"} <= chosen.keys():
            raise LunaError("--minutes and --epochs are two ways to say how long. Give one of them.")
        usual = cls(
            kind,
            width=64 if tokens < 30_000 else 128 if tokens < 200_000 else 192,
            layers=2 if kind == "gpt" else 1,
            context={"nnlm": 4 if wordlike else 12, "gpt": 128}.get(kind, 48 if wordlike else 64),
            vocabulary=30_000,
            batch=min(max(tokens // 250, 128), 1400),
            learning_rate={"nnlm": 0.003, "rnn": 0.003, "lstm": 0.008, "gpt": 0.005}.get(kind, 1),
            dropout=0.4 if 30_000 <= tokens < 200_000 else 0.3,
            epochs=max(20, _LEAST_TOKENS // tokens),
            minutes=None if "epochs" in chosen else MINUTES,
            seed=0,
        )
        # Plain numbers, whatever types they came in, since the recipe is stored as JSON.
        return replace(
            usual, **{name: value.item() if isinstance(value, np.generic) else value for name, value in chosen.items()}
        )


def _require_positive(option: str, value: float) -> None:
    if isinstance(value, bool) or not (isinstance(value, int | float) and 0 < value < math.inf):
        raise LunaError(f"{option} cannot be {value!r}. Give a number above 0.")
