"""Tokenise the documents as they arrive, then write each token's position.

Out: `memory.slice_tokens`; then, given `memory.dictionary`, the tables `positions` and `spans` in reading order.
Ids follow the order of the tokens' text, which is known only after the last document. So each slice
of documents is numbered on its own and parked on disk, then renumbered as it is written.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from luna_db.arrays import running_totals
from luna_db.build.bags import Bags
from luna_db.build.parking import Parked
from luna_db.build.places import is_held_out, places
from luna_db.settings import BOUNDARY
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import statement
from luna_db.tokens.documents import counted, encode_documents

SLICE_BYTES = 8_000_000
_ROW_GROUP = 122_880
_POSITIONS = pa.schema([("doc_id", pa.int64()), ("id", pa.int32())])
_SPANS = pa.schema(
    [(name, pa.int64()) for name in ("doc_id", "start", "tokens")]
    + [(f"{weighting}_norm", pa.float64()) for weighting in ("count", "plain", "sklearn")]
)


def slice_bytes(jobs: Jobs) -> int:
    """Tokenising takes some twenty times the size of a slice, on each core."""
    return min(SLICE_BYTES, jobs.room // (25 * jobs.threads))


@dataclass(frozen=True)
class _Slice(Parked):
    number: int
    documents: int
    # Its rows in `positions`: the tokens, and the boundary that opens each document.
    rows: int


class Positions:
    def __init__(self, jobs: Jobs, folder: Path) -> None:
        self._jobs = jobs
        self._folder = folder
        self._slices: list[Future[_Slice]] = []
        # How many documents have been given, held-out ones included.
        self.given = 0
        jobs.run("Reading", statement("build/slice_tokens"))

    def add(self, tables: list[pa.Table]) -> None:
        """Start on a slice of documents. Waits if the reader has run too far ahead."""
        for earlier in self._slices[: -2 * self._jobs.threads][-1:]:
            earlier.result()
        documents = pa.concat_tables(counted(table, self._jobs.settings, "doc_id") for table in tables)
        self._slices.append(self._jobs.start(partial(_park, documents, len(self._slices), self._folder)))
        self.given += len(documents)
        self._jobs.progress("Reading documents", self.given, None)

    def finish(self) -> int:
        """Returns the number of documents that are not held out."""
        return sum(part.documents for part in self._jobs.finish("Tokenising", self._slices))

    def write(self, documents: int) -> int:
        """Given how many documents the whole corpus has, returns the number of positions."""
        jobs, slices = self._jobs, [future.result() for future in self._slices]
        rows = [range(*ends) for ends in pairwise(accumulate((part.rows for part in slices), initial=0))]
        jobs.run("Numbering tokens", statement("build/slice_ids", documents=documents))
        jobs.each("Numbering tokens", [partial(_renumber, part) for part in slices])
        positions = pa.RecordBatchReader.from_batches(_POSITIONS, (batch for part in slices for batch in _rows(part)))
        spans = pa.RecordBatchReader.from_batches(_SPANS, map(_spans, slices, rows))
        blanks = places(jobs.settings)
        jobs.each(
            "Writing positions",
            [
                lambda session: session.rows(statement("build/spans", **blanks), weighed=spans),
                lambda session: session.rows(statement("build/positions", **blanks), encoded=positions),
            ],
        )
        jobs.run("Writing positions", "DROP TABLE memory.slice_tokens; DROP TABLE memory.slice_ids")
        return rows[-1].stop


def _park(documents: pa.Table, number: int, folder: Path, session: Session) -> _Slice:
    if session.settings.holdout:
        documents = session.arrow(f"FROM arriving WHERE NOT {is_held_out(session.settings)}", arriving=documents)
    encoded = encode_documents(session, documents)
    types, bags = len(encoded.tokens), Bags.of(encoded)
    holding = np.bincount(bags.codes, minlength=types)
    tokens = pa.table({"code": np.arange(types), "token": encoded.tokens, "documents": holding})
    session.run("INSERT INTO memory.slice_tokens SELECT ?, * FROM new_tokens", [number], new_tokens=tokens)
    # One more code than the slice has types stands for the start of a document.
    stream = np.insert(encoded.codes.astype(np.min_scalar_type(types), copy=False), encoded.offsets[:-1], types)
    part = _Slice(folder, str(number), number, len(documents), len(stream))
    part.park(stream=stream, doc_ids=documents["doc_id"].to_numpy(), lengths=encoded.lengths, **vars(bags))
    return part


def _renumber(part: _Slice, session: Session) -> None:
    found = session.arrays("SELECT id, plain, sklearn FROM memory.slice_ids WHERE slice = ?", [part.number])
    bags = Bags(*map(part.take, ("sizes", "codes", "counts")))
    norms = bags.norms([np.ones(len(found["id"])), found["plain"], found["sklearn"]])
    part.park(ids=np.hstack([found["id"], BOUNDARY]).astype(np.int32), norms=norms)


def _spans(part: _Slice, rows: range) -> pa.RecordBatch:
    doc_ids, lengths = part.read("doc_ids"), part.read("lengths")
    starts = rows.start + running_totals(lengths + 1)[:-1]
    return pa.record_batch([doc_ids, starts, lengths, *part.take("norms")], _SPANS)


def _rows(part: _Slice) -> Iterator[pa.RecordBatch]:
    stream, ids, doc_ids = part.take("stream"), part.take("ids"), part.read("doc_ids")
    edges = running_totals(part.read("lengths") + 1)
    for low in range(0, len(stream), _ROW_GROUP):
        high = min(low + _ROW_GROUP, len(stream))
        first, last = np.searchsorted(edges, low, "right") - 1, np.searchsorted(edges, high)
        inside = np.diff(edges[first : last + 1].clip(low, high))
        yield pa.record_batch([doc_ids[first:last].repeat(inside), ids.take(stream[low:high])], _POSITIONS)
