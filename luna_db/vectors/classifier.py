"""A stored Deep Averaging Network, which gives texts their labels."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from luna_db.arrays import Runs
from luna_db.errors import LunaError, require_text
from luna_db.lm.streaming import Feed, Slice
from luna_db.settings import UNKNOWN
from luna_db.store.jobs import Progress
from luna_db.store.models import Stored
from luna_db.tokens.vocabulary import Vocabulary
from luna_db.vectors.averaging import Averaging

COLUMNS = {"text": "VARCHAR", "label": "VARCHAR", "probability": "DOUBLE"}
# How many probabilities are held at once.
_CELLS = 2**22


class Classifier:
    def __init__(self, stored: Stored, counted: Vocabulary) -> None:
        if not stored.labels:
            raise ValueError("no labels")
        self.name, self.labels = stored.name, stored.labels
        self.vocabulary = counted.of_model(stored.rule, stored.tokens)
        self._network = network = Averaging.of(stored.weights)
        outputs = network.probabilities(Runs.of([[0, 0]])).shape[1]
        if (len(network.features) - len(network.bigrams), outputs) != (len(stored.tokens) + 1, len(self.labels.names)):
            raise ValueError("other shapes")

    def judge(self, part: Slice) -> pa.Table:
        """The likeliest label of each text, as text, and its probability."""
        step, every = _CELLS // len(self.labels.names), np.arange(len(part.batch))
        rows = (self._network.probabilities(part.batch.take(some)) for some in np.split(every, every[step::step]))
        best, chances = map(np.concatenate, zip(*((some.argmax(1), some.max(1)) for some in rows), strict=True))
        return pa.table({"label": pa.array(self.labels.names).take(best), "probability": chances.astype(np.float64)})

    def named(self, labels: Any) -> list[str]:
        """One of its labels or several, as a user gives them. 1 and "1.0" are the same, if they are numbers."""
        given = list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
        # A cast to a whole number would round.
        kind = "DECIMAL(38, 9)" if "INT" in self.labels.type else self.labels.type
        query = f"SELECT min(name) FROM unnest(?) AS own(name) WHERE name::{kind} = TRY_CAST(? AS {kind})"
        found = [self.vocabulary.session.value(query, [self.labels.names, require_text(str(one))]) for one in given]
        if None in found or not found:
            wrong, shown = given[found.index(None)] if found else given, self.labels.names[:30]
            raise LunaError(f"--keep cannot be {wrong!r}. The labels of {self.name} are {', '.join(shown)}.")
        return found

    def unread(self, texts: list[str]) -> list[str]:
        """Those of which it knows no token."""
        runs = self.vocabulary.runs(texts)
        return list(compress(texts, runs.holding(UNKNOWN) == runs.lengths))

    def of_tables(
        self, tables: Iterable[pa.Table], progress: Progress | None
    ) -> Iterator[tuple[list[pa.Table], pa.Table]]:
        return Feed([self], True, progress).map(self.judge, tables)
