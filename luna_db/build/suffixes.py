"""Put every position in the order of the text that follows it, up to the end of its document.

In: `memory.sorted`, which has that order for the first few tokens. Out: `_luna.suffixes`.
The few positions that are still tied are told apart by prefix doubling: those that agree on h tokens are ordered by
the rank of the position h further on, which settles 2h. Equal suffixes stay in reading order.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from luna_db.arrays import Ints
from luna_db.build.keys import Keys
from luna_db.build.parking import Parked
from luna_db.store.session import Session
from luna_db.store.statements import statement

# Windows at least this long are sorted, whatever the stored order: shorter ones would leave most positions tied.
LEAST_DEPTH = 5
MOST_POSITIONS = 2**32 - 2
_SLOTS = pa.schema([("slot", pa.uint32())])


class Suffixes:
    def __init__(self, session: Session, positions: int, folder: Path) -> None:
        self._session, room = session, session.room
        self._folder = folder
        self._rows = min(max(room // 400, 1), 1_000_000)
        # For each position, the first place of the group that it is tied with. It alone is read at random.
        self._ranks: Ints = (
            np.empty(positions, np.uint32)
            if 12 * positions < room
            else np.memmap(folder / "ranks", np.uint32, "w+", shape=positions)
        )
        # Stretches of the order that no group crosses, and the place at which each starts.
        self._stretches: list[tuple[Parked, int]] = []
        self._placed = self._depth = 0

    def take(self, keys: Keys) -> None:
        """Read one part of the sorted windows."""
        session = self._session
        self._depth, total = keys.order, session.value("SELECT count(*) FROM memory.sorted")
        start, wanted = 0, self._rows
        while start < total:
            query = f"SELECT {keys.columns()}, slot FROM memory.sorted WHERE rowid >= ? AND rowid < ?"
            *columns, slots = session.arrays(query, [start, start + wanted]).values()
            opens = _openings(*columns)
            size = len(slots) if start + wanted >= total else len(slots) - 1 - int(opens[:-1][::-1].argmax())
            if not size:
                wanted *= 2
                continue
            slots, opens = slots[:size], opens[: size + 1]
            self._ranks[slots] = _firsts(opens) + np.uint32(self._placed)
            stretch = Parked(self._folder, f"suffixes{len(self._stretches)}")
            tied = slots[_is_tied(opens)]
            stretch.park(slots=slots, tied=tied)
            self._stretches.append((stretch, self._placed))
            start, wanted, self._placed = start + size, self._rows, self._placed + size

    def write(self, session: Session) -> None:
        ends = session.arrays("SELECT start + tokens + 1 AS stop FROM _luna.spans")["stop"]
        unsettled, depth = [stretch for stretch, _ in self._stretches], self._depth
        for stretch in unsettled:
            slots = stretch.read("tied").astype(np.int64)
            rising, stops = slots.argsort(), np.empty_like(slots)  # searches in order stay in the cache
            stops[rising] = ends[ends.searchsorted(slots[rising], "right")]
            stretch.park(left=np.array([slots, stops - slots], np.uint32))
        while unsettled := [stretch for stretch in unsettled if self._refine(stretch, depth)]:
            depth *= 2
        session.rows(statement("build/suffixes"), ordered=pa.RecordBatchReader.from_batches(_SLOTS, self._batches()))
        self._ranks = np.zeros(0)
        (self._folder / "ranks").unlink(missing_ok=True)

    def _refine(self, stretch: Parked, depth: int) -> bool:
        """Split groups that agree on `depth` tokens. Returns whether any are left."""
        slots, lengths = stretch.take("left")
        groups = self._ranks[slots]
        further = self._ranks.take(slots.astype(np.int64) + depth, mode="clip") + np.uint32(1)
        # A suffix that has ended sorts first. Equal ones that ended a round ago go by their place in the corpus.
        keys = groups.astype(np.uint64) << np.uint64(32) | np.where(lengths < depth, slots, further * (lengths > depth))
        order = keys.argsort()
        opens, slots = _openings(keys[order]), slots[order]
        self._ranks[slots] = groups + (_firsts(opens) - _firsts(_openings(groups)))
        if (tied := _is_tied(opens)).any():
            stretch.park(left=np.array([slots[tied], lengths[order[tied]]]))
        return bool(tied.any())

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for stretch, first in self._stretches:
            slots, tied = stretch.take("slots"), stretch.take("tied")
            slots[self._ranks[tied] - first] = tied
            yield pa.record_batch([slots], _SLOTS)


def _openings(*columns: Ints) -> Ints:
    """Whether each row differs from the one before. One more, after the last, does."""
    opens = np.ones(len(columns[0]) + 1, bool)
    opens[1:-1] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return opens


def _firsts(opens: Ints) -> Ints:
    """For each row, the first one of its group."""
    return np.maximum.accumulate(np.arange(len(opens) - 1, dtype=np.uint32) * opens[:-1])


def _is_tied(opens: Ints) -> Ints:
    return np.asarray(~(opens[:-1] & opens[1:]))
