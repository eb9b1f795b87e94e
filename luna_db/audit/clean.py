"""Decide which documents pass some filters, and write them and the others. The database is only read."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.arrays import Ints
from luna_db.audit.comparison import Beside, Comparison
from luna_db.audit.dataset import Dataset
from luna_db.audit.duplicates import Duplicates
from luna_db.audit.rows import Rows
from luna_db.audit.shelf import Shelf
from luna_db.errors import LunaError
from luna_db.lm.model import LanguageModel
from luna_db.lm.scoring import scores
from luna_db.lm.streaming import Fed, Feed, Slice
from luna_db.store.jobs import Jobs, Progress
from luna_db.store.session import Session
from luna_db.store.workspace import replacing
from luna_db.vectors.classifier import Classifier

# A leak is a run of this many words, or a whole text of at least so many.
RUN, SHORTEST = 13, 6


@dataclass
class Cleaned:
    """The receipt of `clean`."""

    path: Path
    removed_path: Path | None
    documents: int
    # By reason, for each filter that was asked for. A document counts under the first that it fails.
    removed: dict[str, int] = field(default_factory=dict)
    # Of the texts to check against: how many there were, and how many were too short to look for.
    against: int = 0
    skipped: int = 0
    hints: list[str] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return self.documents - sum(self.removed.values())


class Cleaning:
    """Each filter judges the documents that the earlier ones left."""

    def __init__(self, session: Session, path: Path, progress: Progress | None, removed: Path | None = None) -> None:
        self._session, self._progress = session, progress
        self._shelf = Shelf(session, session.settings.text_tables, whole_rows=True)
        self.receipt = Cleaned(path, removed, len(self._shelf))
        self.rows = self._shelf.rows
        # For each document, the number of its reason, from 1, or 0 if it passes.
        self._reasons = np.zeros(len(self._shelf), np.int8)

    def _drop(self, reason: str, failing: Ints) -> None:
        failing = failing[self._reasons[failing] == 0]
        self.receipt.removed[reason] = len(failing)
        self._reasons[failing] = len(self.receipt.removed)

    def keep_where(self, test: str) -> None:
        failing = self._session.arrays(f"SELECT doc_id FROM {self._shelf.rows} WHERE NOT {test}")["doc_id"]
        self._drop("where", self._shelf.doc_ids.searchsorted(failing))

    def drop_leaks(self, tables: Iterable[pa.Table]) -> None:
        """The other columns are written too, so they are searched too."""
        leaking = np.zeros(len(self._shelf), bool)

        def holders(windows: dict[int, Ints], beside: Beside) -> list[Ints]:
            return [beside.holders(beside.shared.occurrences(places, n)[1].places) for n, places in windows.items()]

        with Comparison.of(self._session, self._shelf, self._progress) as comparison:
            for texts in comparison.batches(tables):
                short = texts.encoded.lengths < SHORTEST * texts.scale
                self.receipt.against += len(texts)
                self.receipt.skipped += int(short.sum())
                lengths = np.minimum(RUN * texts.scale, texts.encoded.lengths) * ~short
                for found in comparison.map(texts, "Finding leaks", partial(holders, texts.windows(lengths)), lengths):
                    for numbers in found:
                        leaking[numbers] = True
        if self.receipt.skipped == self.receipt.against:
            raise LunaError(
                f"every text of --against has fewer than {SHORTEST} words, so none could be looked for. "
                "Choose a column of longer ones with --text-column."
            )
        self._drop("leak", np.flatnonzero(leaking))

    def drop_unlikely(self, model: LanguageModel, most: float) -> None:
        def fails(part: Slice) -> Ints:
            return np.asarray(scores(model, part.batch)["perplexity"].filled(0) > most)

        self._drop_judged("perplexity", model, fails)

    def keep_labelled(self, classifier: Classifier, labels: list[str]) -> None:
        def fails(part: Slice) -> Ints:
            return np.asarray(pc.invert(pc.is_in(classifier.judge(part)["label"], pa.array(labels))).to_numpy())

        self._drop_judged("classifier", classifier, fails)

    def _drop_judged(self, reason: str, model: Fed, fails: Callable[[Slice], Ints]) -> None:
        left = self._reasons == 0
        tables = (rows.filter(left[part]) for part, rows in self._shelf.parts(self._session.settings.counted_columns))
        found = Feed([model], True, self._progress).map(fails, tables)
        self._drop(reason, np.flatnonzero(left)[np.concatenate([np.zeros(0, bool), *(some for _, some in found)])])

    def drop_duplicates(self, threshold: float) -> None:
        found = Duplicates.of(self._session, self._shelf, threshold, self._progress, self._reasons == 0)
        self._drop("duplicate", found.redundant)

    def write(self) -> None:
        """Neither file takes its name until both are whole."""
        session, shelf = self._session, self._shelf
        datasets = {self.receipt.path: Rows(session, shelf, self._reasons == 0)}
        if removed := self.receipt.removed_path:
            reasons = pa.array(["", *self.receipt.removed]).take(self._reasons)
            datasets[removed] = Rows(session, shelf, self._reasons > 0, reasons)
        with ExitStack() as stack:
            drafts = [stack.enter_context(replacing(path)) for path in datasets]
            with Jobs(session, self._progress) as jobs:
                for (path, rows), draft in zip(datasets.items(), drafts, strict=True):
                    self.receipt.hints += Dataset(jobs, rows, path, draft).write()
