"""Run many stretches of one array past a network, side by side. Training, checking and scoring all read this way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from luna_db.arrays import Floats, Ints, ranges

# How many logits are held at once, unless that leaves too few rows for a quick product.
_LOGITS, _LEAST_ROWS = 2**21, 256


class Reader(Protocol):
    """One of our networks, or a pretrained one. Its outputs are numbered as classes."""

    @property
    def device(self) -> torch.device: ...

    def read(self, ids: Tensor, memory: Any, last: int) -> tuple[Tensor, Any]:
        """A vector after each of the `last` ids of B × T, and the memory after them all. The old one is used up."""

    def logits(self, vectors: Tensor) -> Tensor: ...

    def select(self, memory: Any, lanes: Tensor) -> Any:
        """The memory of some of the texts."""


@dataclass(frozen=True)
class Stretches:
    """Each reads `lengths` ids from its start, and predicts the id after each of them but the first `given`."""

    starts: Ints
    lengths: Ints
    given: Ints

    @classmethod
    def whole(cls, starts: Ints, lengths: Ints) -> "Stretches":
        return cls(starts, lengths, np.zeros_like(starts))

    def __getitem__(self, which: Ints | slice) -> "Stretches":
        return Stretches(self.starts[which], self.lengths[which], self.given[which])

    def cut(self, most: int, stride: int) -> "Stretches":
        """The same predictions, by windows of at most so many ids, which start every `stride`."""
        windows = 1 - np.minimum(most - self.lengths, 0) // stride
        passed, whose = ranges(np.zeros_like(windows), windows) * stride, np.arange(len(windows)).repeat(windows)
        lengths = np.minimum(self.lengths[whose] - passed, most)
        return Stretches(self.starts[whose] + passed, lengths, (passed > 0) * (most - stride))

    def groups(self, tokens: int, chunk: int) -> list["Stretches"]:
        """Those of like length, longest first, and so many that a chunk of each makes about so many tokens."""
        ordered, groups, done = self[np.lexsort((self.given, -self.lengths))], [], 0
        while done < len(self.starts) and (longest := int(ordered.lengths[done])):
            groups.append(ordered[done : (done := done + max(tokens // _evenly(longest, chunk), 1))])
        return groups


def _evenly(length: int, most: int) -> int:
    return -(-length // -(-length // most))


def read(reader: Reader, ids: Ints, group: Stretches, chunk: int) -> Iterator[tuple[Tensor, Ints]]:
    """A chunk at a time: vectors, and the places of the ids that they predict."""
    longest, memory = int(group.lengths[0]), None
    for first in range(0, longest, chunk := _evenly(longest, chunk)):
        if memory is not None and group.lengths[-1] <= first:
            group = group[: np.count_nonzero(group.lengths > first)]
            memory = reader.select(memory, torch.arange(len(group.starts), device=reader.device))
        steps = np.arange(first, min(first + chunk, longest))
        # A shorter one is padded with its last id. That comes after all that it predicts, so it has no say.
        places = group.starts[:, None] + np.minimum(steps, group.lengths[:, None] - 1)
        last = slice(min(int(steps.searchsorted(group.given.min())), len(steps) - 1), None)
        wanted = (steps[last] >= group.given[:, None]) & (steps[last] < group.lengths[:, None])
        vectors, memory = reader.read(tensor(ids[places], reader), memory, wanted.shape[1])
        vectors = vectors.flatten(0, 1)
        if not wanted.all():
            vectors = vectors.index_select(0, tensor(np.flatnonzero(wanted), reader))
        yield vectors, places[:, last][wanted] + 1


def log_probs(
    reader: Reader, ids: Ints, targets: Ints, groups: list[Stretches], chunk: int, classes: int
) -> Iterator[tuple[Ints, Floats]]:
    """Places, and the natural logarithm of the probability of the target at each, under the full softmax."""
    rows = max(_LOGITS // classes, _LEAST_ROWS)
    for group in groups:
        for vectors, places in read(reader, ids, group, chunk):
            for low in range(0, len(places), rows):
                here, logits = places[low : low + rows], reader.logits(vectors[low : low + rows])
                found = logits.log_softmax(1).gather(1, tensor(targets[here, None], reader))
                yield here, found[:, 0].cpu().numpy().astype(np.float64)


def tensor(ids: Ints, reader: Reader) -> Tensor:
    return torch.from_numpy(np.asarray(ids, np.int64)).to(reader.device)
