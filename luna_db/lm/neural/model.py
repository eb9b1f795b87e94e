"""A network as a `LanguageModel`, whether we trained it or someone else did."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from luna_db.arrays import Floats, Ints, ranges
from luna_db.errors import LunaError
from luna_db.lm.folding import Folding, every_id
from luna_db.lm.model import Batch, Pace, Row
from luna_db.lm.neural import reading
from luna_db.lm.neural.reading import Reader, Stretches
from luna_db.settings import BOUNDARY
from luna_db.tokens.vocabulary import Vocabulary


def device_named(name: str | None) -> torch.device:
    """With no name, a GPU if there is one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.ones(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:  # by the kind of device that is missing
        raise LunaError(f"--device {name} is not here. Give cpu, or a GPU that torch finds, such as cuda.") from error


@contextmanager
def on_cores(most: int) -> Iterator[None]:
    """Keep torch within `--threads`, and then leave it as it was."""
    if (usual := torch.get_num_threads()) > most:
        torch.set_num_threads(most)
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise LunaError("out of memory. Choose a smaller model or --batch; nothing was changed.") from error
        raise
    finally:
        if usual > most:
            torch.set_num_threads(usual)


@dataclass(frozen=True)
class Layout:
    """How a network's inputs and outputs are numbered, and how much it reads at once."""

    classes: int
    folding: Folding
    # The class that opens a text.
    start: int
    pace: Pace
    # Tokens of all texts together, and of each.
    tokens: int
    chunk: int
    # The most that it can look back, if that has a limit. Past it, the window moves on by half of itself.
    window: int = 2**62


@dataclass
class _Step:
    """What the network made of some states together. The next step uses it up, so a text holds only its last."""

    memory: Any
    probabilities: Ints | None


@dataclass(eq=False, slots=True)
class State:
    """The classes read so far, as a chain. The network runs when a row is asked for."""

    before: "State | None"
    last: int
    length: int
    step: _Step | None = None
    lane: int = 0

    def ending(self, length: int) -> list[int]:
        state, found = self, [self.last]
        while state.before and len(found) < length:
            state = state.before
            found.append(state.last)
        return found[::-1]


class NeuralModel:
    def __init__(self, name: str, vocabulary: Vocabulary, reader: Reader, layout: Layout) -> None:
        self.name, self.vocabulary, self.reader, self._layout = name, vocabulary, reader, layout
        self._ids, self.folding = every_id(vocabulary.size), layout.folding
        # Outputs that stand for no token count as "unknown".
        self._spare = np.setdiff1d(np.arange(layout.classes), layout.folding.classes)
        self._stride = -(-layout.window // 2)

    def pace(self) -> Pace:
        return self._layout.pace

    def log_probs(self, texts: Batch) -> Floats:
        layout, opened = self._layout, not texts.as_documents
        # A fragment too is read from the start state, so each text gets a place for that.
        firsts = texts.offsets[:-1] + opened * np.arange(len(texts))
        places = ranges(firsts + opened, texts.lengths)
        targets = np.zeros(len(texts.ids) + opened * len(texts), np.int32)
        targets[places] = self.folding.classes[texts.ids]
        ids, logs = targets.copy(), np.zeros(len(targets))
        ids[firsts] = layout.start
        groups = (
            Stretches.whole(firsts, texts.tokens).cut(layout.window, self._stride).groups(layout.tokens, layout.chunk)
        )
        with on_cores(self.vocabulary.session.threads), torch.inference_mode():
            for here, found in reading.log_probs(self.reader, ids, targets, groups, layout.chunk, layout.classes):
                logs[here] = found
        with np.errstate(divide="ignore"):
            return np.asarray(logs[places] / np.log(10) + np.log10(self.folding.shares[texts.ids]))

    def start(self, prompt: list[int]) -> State:
        state = State(None, self._layout.start, 1)
        for token in prompt[prompt[:1] == [BOUNDARY] :]:
            state = self.step(state, token)
        return state

    def step(self, state: State, token: int) -> State:
        return State(state, int(self.folding.classes[token]), state.length + 1)

    def distribution(self, state: State) -> Row:
        return next(self.distributions([state]))

    def distributions(self, states: Sequence[State]) -> Iterator[Row]:
        if not all(state.step and state.step.probabilities is not None for state in states):
            with on_cores(self.vocabulary.session.threads), torch.inference_mode():
                self._advance(list(dict.fromkeys(states)))
        for state in states:
            assert state.step and state.step.probabilities is not None
            weights = self.folding.spread(probabilities := state.step.probabilities[state.lane])
            if len(self._spare):
                weights[-1] += probabilities[self._spare].sum()
            yield Row(self._ids, weights)

    def _seen(self, length: int) -> int:
        """How many of so many ids are in the window."""
        return length + min(self._layout.window - length, 0) // self._stride * self._stride

    def _advance(self, states: list[State]) -> None:
        reader, seen, memory = self.reader, self._seen(states[0].length), None
        befores = [state.before or state for state in states]
        if (last := befores[0].step) and last.probabilities is not None:
            if seen == self._seen(befores[0].length) + 1 and all(before.step is last for before in befores):
                lanes, seen = [before.lane for before in befores], 1
                same = lanes == list(range(len(last.probabilities)))
                memory = last.memory if same else reader.select(last.memory, reading.tensor(np.array(lanes), reader))
            last.memory = last.probabilities = None
        ids = reading.tensor(np.array([state.ending(seen) for state in states]), reader)
        for first in range(0, seen, self._layout.chunk):
            vectors, memory = reader.read(ids[:, first : first + self._layout.chunk], memory, 1)
        step = _Step(memory, reader.logits(vectors[:, 0]).softmax(1).cpu().numpy())
        for lane, state in enumerate(states):
            state.step, state.lane = step, lane
