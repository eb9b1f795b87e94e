"""The three answers of `overlap`. Those with a row for a text keep its other columns."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.arrays import Ints
from luna_db.audit import holders
from luna_db.audit.comparison import Comparison, Texts
from luna_db.audit.measures import COLUMNS, RULES, STEP, Seen, look_for_all, measured
from luna_db.ingest.documents import numbered
from luna_db.ingest.stage import ANSWER, Stage
from luna_db.store.session import Session

# With `--apart`, the column of the input that a text came from.
PART = "_luna_part"
_SUMMARY = {"rule": "VARCHAR", "flags": "VARCHAR", "flagged": "BIGINT", "texts": "BIGINT", "flagged_share": "DOUBLE"}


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
        session = self.session
        stage = Stage(session.scratch_prefix(), carried=[ANSWER, *[PART] * self.apart])
        for texts, seen in self._batches(tables):
            stage.add_answered(session, texts.tables, measured(self.comparison, texts, seen, self.order))
        query, others = self._beside(stage, COLUMNS)
        return session.owning(stage.tables, session.relation(f"SELECT text, {ANSWER}.*, {others} FROM ({query})"))

    def pairs(self, tables: Iterable[pa.Table]) -> DuckDBPyRelation:
        session, comparison, done = self.session, self.comparison, 0
        stage, pairs = Stage(prefix := session.scratch_prefix(), carried=[PART] * self.apart), f"{prefix}pairs"
        session.run(f"CREATE TEMP TABLE {pairs} (doc_id BIGINT, {ANSWER} STRUCT(doc_id BIGINT, covered_share DOUBLE))")
        for texts, seen in self._batches(tables):
            stage.add(session, texts.tables)
            for length, ours, theirs in chain.from_iterable(comparison.map(texts, STEP, seen.look, seen.lengths)):
                for text, holder, covered in holders.pairs(ours, theirs, texts.owners, length, session.room // 200 + 1):
                    found = {"text": text + (done + 1), "holder": comparison.shelf.doc_ids[holder]}
                    found["share"] = covered / texts.encoded.lengths[text]
                    session.run(f"INSERT INTO {pairs} SELECT text, (holder, share) FROM _luna_pairs", _luna_pairs=found)
            done += len(texts)
        query, others = self._beside(stage, ["doc_id", "covered_share"])
        answer = session.relation(
            f"SELECT text, {ANSWER}.*, {others} FROM ({query}) AS given JOIN (FROM {pairs}) USING (doc_id) "
            f"ORDER BY given.doc_id, {ANSWER}.covered_share DESC, {ANSWER}.doc_id"
        )
        return session.owning([*stage.tables, pairs], answer)

    def summary(self, tables: Iterable[pa.Table]) -> DuckDBPyRelation:
        flagged = {(name, wording): Counter[str | None]() for name, wording, *_ in RULES}
        for texts, seen in self._batches(tables):
            ruled = [Seen(texts, length * texts.scale) for _, _, length, _ in RULES]
            look = partial(look_for_all, [seen, *ruled])
            deque(self.comparison.map(texts, STEP, look, seen.lengths.clip(max=8)), 0)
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

    def _batches(self, tables: Iterable[pa.Table]) -> Iterator[tuple[Texts, Seen]]:
        """The caller looks for each batch's runs. A text that is shorter than the order is one run."""
        for texts in self.comparison.batches(numbered(tables)):
            yield texts, (seen := Seen(texts, np.minimum(self.order * texts.scale, texts.encoded.lengths)))
            self.texts.update(parts := self._parts(texts))
            self.half_covered.update(parts[seen.covered_share() > 0.5])

    def _parts(self, texts: Texts) -> Ints:
        return np.concatenate([one[PART].to_numpy() if self.apart else [None] * len(one) for one in texts.tables])

    def _beside(self, stage: Stage, answer: list[str]) -> tuple[str, str]:
        query, others = stage.beside(self.session, ["text", *answer, *["text_column"] * self.apart])
        return query, f"{PART} AS text_column, {others}" if self.apart else others
