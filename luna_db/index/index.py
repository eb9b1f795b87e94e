"""The seam for finding runs of tokens."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from luna_db.arrays import Ints, Runs
from luna_db.index.scan import Found
from luna_db.index.stream import Stream


class Index(Protocol):
    """A run may open with a 0, for a document's start. One that is empty, or has an unknown id, occurs nowhere."""

    def counts(self, runs: Runs) -> Ints:
        """How often each run occurs, overlaps included."""

    def places(self, runs: Runs) -> Iterator[Found]:
        """Every occurrence of some distinct runs, a bounded number at a time and in no order."""


def followers(index: Index, stream: Stream, context: list[int]) -> tuple[Ints, Ints]:
    """The ids that follow a run, in order, and how often each does."""
    ids, counts = np.zeros(0, np.int64), np.zeros(0, np.int64)
    for _, slots in index.places(Runs.of([context])):
        ids, back = np.unique(
            np.concatenate([ids, stream.ids.windows(slots + len(context), 1)[:, 0]]), return_inverse=True
        )
        counts = np.bincount(back, np.concatenate([counts, np.ones(len(slots))])).astype(np.int64)
    return ids, counts
