"""How much of each text of a batch the corpus holds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from luna_db.arrays import Floats, Ints
from luna_db.audit import holders
from luna_db.audit.comparison import Beside, Comparison, Texts
from luna_db.audit.shared_runs import Named

STEP = "Matching documents"
COLUMNS = ["longest_match", "seen_share", "doc_id", "passage", "covered_share", "documents"]


class Seen:
    """Which of the texts' runs the corpus holds, given a length for each text."""

    def __init__(self, texts: Texts, lengths: Ints) -> None:
        self._texts, self.lengths, self._windows = texts, lengths, texts.windows(lengths)
        self._seen = np.zeros(len(texts.ids), bool)

    def look(self, beside: Beside) -> list[tuple[int, Named, Named]]:
        """Returns each length, with our runs that this part holds, and the documents that do. Any thread may look."""
        found = []
        for length, places in self._windows.items():
            ours, theirs = beside.shared.occurrences(places, length)
            if len(ours.places):
                self._seen[ours.places] = True
                found.append((length, ours, replace(theirs, places=beside.holders(theirs.places))))
        return found

    def _share(self, marked: Ints, among: Ints) -> Floats:
        return np.add.reduceat(marked, self._texts.starts[:-1], dtype=np.int64) / np.where(among > 0, among, np.nan)

    def seen_share(self, lengths: Ints | None = None) -> Floats:
        return self._share(self._seen, self._texts.encoded.lengths - (self.lengths if lengths is None else lengths) + 1)

    def covered_share(self) -> Floats:
        places = np.arange(len(self._seen))
        reach = np.maximum.accumulate((places + self.lengths[self._texts.owners]) * self._seen)
        return self._share(reach > places, self._texts.encoded.lengths)


def look_for_all(every: list[Seen], beside: Beside) -> None:
    for seen in every:
        seen.look(beside)


# Each published rule's name, wording, length of run and test. A share that is not defined is NaN, and passes none.
RULES: list[tuple[str, str, int, Callable[[Seen], Ints]]] = [
    ("GPT-3", "any run of 13 words", 13, lambda seen: seen.covered_share() > 0),
    ("PaLM", "at least 70% of 8-grams seen", 8, lambda seen: seen.seen_share() >= 0.7),
    ("Llama 2", "at least 80% of words in runs longer than 10", 11, lambda seen: seen.covered_share() >= 0.8),
]


def measured(comparison: Comparison, texts: Texts, seen: Seen, order: int) -> pa.Table:
    # Each text's longest match: its length, its document and its place.
    longest, holder, place, documents = np.zeros((4, len(texts)), np.int64)
    least = seen.lengths.clip(max=1)

    def search(beside: Beside) -> tuple[list[Ints], Ints, Ints, Ints]:
        counts = [holders.count_holders(ours, theirs, texts.owners) for _, ours, theirs in seen.look(beside)]
        places, lengths, firsts = beside.shared.longest(texts.owners, longest)
        return counts, places, lengths, beside.holders(firsts)

    for counts, places, lengths, firsts in comparison.map(texts, STEP, search, least):
        documents += sum(counts)
        ranked = np.lexsort((places, firsts, texts.owners[places]))
        best = ranked[np.diff(texts.owners[places[ranked]], prepend=-1) > 0]
        best = best[lengths[best] > longest[texts.owners[places[best]]]]
        better = texts.owners[places[best]]
        longest[better], holder[better], place[better] = lengths[best], firsts[best], places[best]
        np.minimum(seen.lengths, longest + 1, out=least)
    columns = [
        longest,
        pa.array(seen.seen_share(order * texts.scale), from_pandas=True),
        pa.array(comparison.shelf.doc_ids[holder], mask=longest == 0),
        pa.array(comparison.spelled(texts, place, longest), pa.string()),
        pa.array(seen.covered_share(), from_pandas=True),
        documents,
    ]
    return pa.table(columns, COLUMNS)
