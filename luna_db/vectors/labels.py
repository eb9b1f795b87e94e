"""A column of the documents as labels, and which of them a classifier learns from and is tested on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.store.models import LABEL_TYPES, Labels
from luna_db.store.session import Session
from luna_db.store.statements import identifier

MOST_LABELS = 10_000
# Fewer documents than this would choose the best weights by chance, and more would add nothing.
_LEAST_CHECKED, _MOST_CHECKED = 20, 3_000


@dataclass(frozen=True)
class Labelled:
    """The arrays go by the documents' numbers."""

    labels: Labels
    # SQL for a row's label as text.
    spelled: str
    # The place of each one's label among the names, or -1.
    codes: Ints
    learnt: Ints
    checked: Ints
    # None if the holdout serves instead.
    tested: Ints | None

    @classmethod
    def of(cls, session: Session, column: str, seed: int) -> Self:
        name = identifier(column)
        kind = str(session.relation(f"SELECT {name} FROM documents").types[0])
        missing = "'', 'nan', '-nan'" if kind in ("FLOAT", "DOUBLE") else "''"
        spelled = f"CASE WHEN trim({name}::VARCHAR) NOT IN ({missing}) THEN trim({name}::VARCHAR) END"
        rows = session.arrow(f"SELECT {spelled}, hash(text, {seed}) FROM documents ORDER BY doc_id")
        names = pc.unique(rows[0]).drop_null().sort()
        _check(column, names[:1].to_pylist(), len(names), len(rows) - rows[0].null_count)
        codes = pc.index_in(rows[0], names).fill_null(-1).to_numpy()
        turns = _turns(codes, rows[1].to_numpy())
        held_out = session.settings.holdout and column in session.relation("FROM holdout").columns
        held_out = held_out and session.value(f"SELECT count({spelled}) FROM holdout")
        tested = (turns > 0) & (turns % 10 == 0) & (not held_out)
        checked = turns % (20 * -(-max(turns.max(), 1) // (20 * _MOST_CHECKED))) == 5
        checked &= checked.sum() >= _LEAST_CHECKED
        return cls(
            Labels(names.to_pylist(), kind if kind in LABEL_TYPES else "VARCHAR"),
            spelled,
            codes,
            np.flatnonzero((codes >= 0) & ~tested & ~checked),
            np.flatnonzero(checked),
            None if held_out else np.flatnonzero(tested),
        )


def _check(column: str, first: list[str], labels: int, documents: int) -> None:
    if labels < 2:
        found = f"only one value, {first[0][:60]!r}" if first else "no values"
        raise LunaError(f"the column {column} has {found}, so there is nothing to tell apart. Choose another --label.")
    if labels > min(max(documents / 2, 2), MOST_LABELS):
        why = "nearly all distinct" if labels > documents / 2 else f"more than {MOST_LABELS:,}"
        raise LunaError(
            f"the column {column} has {labels:,} values in {documents:,} documents: {why}. "
            "Choose a --label whose values recur."
        )


def _turns(codes: Ints, hashes: Ints) -> Ints:
    """Number the texts from 1, label by label and in a random order, so that every tenth is a fair sample.

    Copies share a number, or one would be learnt and another tested. Each label's first text gets 0, to be learnt.
    """
    order = np.lexsort((hashes, codes))
    codes, hashes, turns = codes[order], hashes[order], np.zeros(len(order), np.int64)
    is_first = hashes == hashes[codes.searchsorted(codes)]
    others = (codes >= 0) & ~is_first
    turns[order] = np.cumsum(others & np.insert(hashes[1:] != hashes[:-1], 0, True)) * others
    return turns
