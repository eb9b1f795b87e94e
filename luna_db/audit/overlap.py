"""Measure how much of each text the corpus holds, and keep the text's other columns beside the answer."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import Floats, Ints
from luna_db.audit import holders
from luna_db.audit.comparison import Beside, Comparison, Texts
from luna_db.audit.shared_runs import Named
from luna_db.ingest.documents import numbered
from luna_db.ingest.stage import Stage
from luna_db.store.session import Session

# With `--apart`, the column of the input that a text came from.
PART = "_luna_part"
_FOUND = "_luna_found"
_STEP = "Matching documents"
_SUMMARY = {"rule": "VARCHAR", "flags": "VARCHAR", "flagged": "BIGINT", "texts": "BIGINT", "flagged_share": "DOUBLE"}


class _Seen:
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


def _look_all(every: list[_Seen], beside: Beside) -> None:
    for seen in every:
        seen.look(beside)


# Each published rule's name, wording, length of run and test. A share that is not defined is NaN, and passes none.
RULES: list[tuple[str, str, int, Callable[[_Seen], Ints]]] = [
    ("GPT-3", "any run of 13 words", 13, lambda seen: seen.covered_share() > 0),
    ("PaLM", "at least 70% of 8-grams seen", 8, lambda seen: seen.seen_share() >= 0.7),
    ("Llama 2", "at least 80% of words in runs longer than 10", 11, lambda seen: seen.covered_share() >= 0.8),
]


@dataclass
class Overlap:
    """`session` keeps the answer. By the texts' column if they are `apart`, it tallies them as they pass."""

    session: Session
    comparison: Comparison
    order: int
    apart: bool
    texts: Counter[str | None] = field(default_factory=Counter)
    half_covered: Counter[str | None] = field(default_factory=Counter)

    def measures(self, tables: Iterable[pa.Table]) -> DuckDBPyRelation:
        stage, names = Stage(self.session.scratch_prefix(), carried=[_FOUND, *[PART] * self.apart]), []
        for texts, seen in self._batches(tables):
            found = self._measured(texts, seen)
            starts, packed, names = (
                accumulate(map(len, texts.tables), initial=0),
                found.to_struct_array(),
                found.column_names,
            )
            stage.add(
                self.session,
                [
                    one.append_column(_FOUND, packed.slice(at, len(one)))
                    for one, at in zip(texts.tables, starts, strict=False)
                ],
            )
        query, others = self._beside(stage, names)
        return self.session.owning(
            stage.tables, self.session.relation(f"SELECT text, {_FOUND}.*, {others} FROM ({query})")
        )

    def pairs(self, tables: Iterable[pa.Table]) -> DuckDBPyRelation:
        session, done = self.session, 0
        stage, pairs = Stage(prefix := session.scratch_prefix(), carried=[PART] * self.apart), f"{prefix}pairs"
        session.run(f"CREATE TEMP TABLE {pairs} (doc_id BIGINT, {_FOUND} STRUCT(doc_id BIGINT, covered_share DOUBLE))")
        for texts, seen in self._batches(tables):
            stage.add(session, texts.tables)
            for found in self.comparison.map(texts, _STEP, seen.look, seen.lengths):
                for length, ours, theirs in found:
                    for text, holder, covered in holders.pairs(ours, theirs, texts.owners, length, self._most):
                        rows = [
                            text + (done + 1),
                            self.comparison.shelf.doc_ids[holder],
                            covered / texts.encoded.lengths[text],
                        ]
                        arriving = dict(zip("abc", rows, strict=True))
                        session.run(f"INSERT INTO {pairs} SELECT a, (b, c) FROM _luna_pairs", _luna_pairs=arriving)
            done += len(texts)
        query, others = self._beside(stage, ["doc_id", "covered_share"])
        answer = session.relation(
            f"SELECT text, {_FOUND}.*, {others} FROM ({query}) AS given JOIN (FROM {pairs}) USING (doc_id) "
            f"ORDER BY given.doc_id, {_FOUND}.covered_share DESC, {_FOUND}.doc_id"
        )
        return session.owning([*stage.tables, pairs], answer)

    def summary(self, tables: Iterable[pa.Table]) -> DuckDBPyRelation:
        flagged = {(name, wording): Counter[str | None]() for name, wording, *_ in RULES}
        for texts, seen in self._batches(tables):
            ruled = [_Seen(texts, length * texts.scale) for _, _, length, _ in RULES]
            look = partial(_look_all, [seen, *ruled])
            deque(self.comparison.map(texts, _STEP, look, seen.lengths.clip(max=8)), 0)
            for (*_, test), one, tally in zip(RULES, ruled, flagged.values(), strict=True):
                tally.update(self._parts(texts)[test(one)])
        flagged["luna", f"more than half covered by runs of {self.order}"] = self.half_covered
        rows = [
            (*rule, tally[part], total, tally[part] / total, *[part] * self.apart)
            for part, total in self.texts.items()
            for rule, tally in flagged.items()
        ]
        return self.session.table(
            _SUMMARY | ({"text_column": "VARCHAR"} if self.apart else {}), *zip(*rows, strict=True)
        )

    @property
    def _most(self) -> int:
        return self.session.room // (200 * self.session.threads) + 1

    def _batches(self, tables: Iterable[pa.Table]) -> Iterator[tuple[Texts, _Seen]]:
        """The caller looks for each batch's runs. A text that is shorter than the order is one run."""
        for texts in self.comparison.batches(numbered(tables)):
            yield texts, (seen := _Seen(texts, np.minimum(self.order * texts.scale, texts.encoded.lengths)))
            self.texts.update(parts := self._parts(texts))
            self.half_covered.update(parts[seen.covered_share() > 0.5])

    def _parts(self, texts: Texts) -> Ints:
        return np.concatenate([one[PART].to_numpy() if self.apart else [None] * len(one) for one in texts.tables])

    def _beside(self, stage: Stage, answer: list[str]) -> tuple[str, str]:
        query, others = stage.beside(self.session, ["text", *answer, *["text_column"] * self.apart])
        return query, f"{PART} AS text_column, {others}" if self.apart else others

    def _measured(self, texts: Texts, seen: _Seen) -> pa.Table:
        # Each text's longest match: its length, its document and its place.
        longest, holder, place, documents = np.zeros((4, len(texts)), np.int64)
        least = seen.lengths.clip(max=1)

        def search(beside: Beside) -> tuple[list[Ints], Ints, Ints, Ints]:
            counts = [
                holders.count_holders(ours, theirs, texts.owners, self._most) for _, ours, theirs in seen.look(beside)
            ]
            places, lengths, firsts = beside.shared.longest(texts.owners, longest)
            return counts, places, lengths, beside.holders(firsts)

        for counts, places, lengths, firsts in self.comparison.map(texts, _STEP, search, least):
            documents += sum(counts)
            order = np.lexsort((places, firsts, texts.owners[places]))
            best = order[np.diff(texts.owners[places[order]], prepend=-1) > 0]
            best = best[lengths[best] > longest[texts.owners[places[best]]]]
            better = texts.owners[places[best]]
            longest[better], holder[better], place[better] = lengths[best], firsts[best], places[best]
            np.minimum(seen.lengths, longest + 1, out=least)
        (starts, stops), whole = self.comparison.spans(texts), "".join(texts.strings.to_pylist())
        spans = zip((place - np.arange(len(texts))).tolist(), longest.tolist(), strict=True)
        passages = [whole[starts[first] : stops[first + length - 1]] if length else None for first, length in spans]
        return pa.table(
            {
                "longest_match": longest,
                "seen_share": pa.array(seen.seen_share(self.order * texts.scale), from_pandas=True),
                "doc_id": pa.array(self.comparison.shelf.doc_ids[holder], mask=longest == 0),
                "passage": pa.array(passages, pa.string()),
                "covered_share": pa.array(seen.covered_share(), from_pandas=True),
                "documents": documents,
            }
        )
