"""Tokenise the documents as they arrive, then write each token's position.

Out: `memory.dictionary`; `_luna.positions` and `_luna.spans`, in reading order.
Ids follow the order of the tokens' text, which is known only after the last document. So each slice
of documents is numbered on its own and parked on disk, then renumbered as it is written.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from luna_db.ingest.encode import Encoded, encode
from luna_db.settings import BOUNDARY
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import statement

_ROW_GROUP = 122_880
_SCHEMA = pa.schema([("doc_id", pa.int64()), ("id", pa.int32())])


@dataclass(frozen=True)
class _Parked:
    file: Path
    types: int
    doc_ids: NDArray[Any]
    # Each document's number of rows: its tokens, and the boundary that opens it.
    rows: NDArray[Any]


class Positions:
    def __init__(self, jobs: Jobs, folder: Path) -> None:
        self._jobs = jobs
        self._folder = folder
        self._slices: list[Future[_Parked]] = []
        jobs.run("Reading", statement("build/slice_tokens"))

    def add(self, documents: pa.Table) -> None:
        """Start on a slice of documents. Waits if the reader has run too far ahead."""
        for earlier in self._slices[: -2 * self._jobs.threads][-1:]:
            earlier.result()
        number = len(self._slices)
        self._slices.append(self._jobs.start(partial(_park, documents, number, self._folder)))

    def write(self) -> list[range]:
        """Returns each slice's row ids: whole documents, which later steps can take side by side."""
        slices = self._jobs.finish("Tokenising", self._slices)
        self._jobs.run("Numbering tokens", statement("build/dictionary"))
        self._jobs.each("Writing positions", [partial(_write, slices)])
        return [range(*ends) for ends in pairwise(accumulate((int(part.rows.sum()) for part in slices), initial=0))]


def _park(documents: pa.Table, number: int, folder: Path, session: Session) -> _Parked:
    if session.settings.holdout:
        documents = session.arrow("FROM new_documents WHERE NOT _luna_held_out(text)", new_documents=documents)
    encoded = encode(session, documents["text"].combine_chunks())
    types = len(encoded.tokens)
    tokens = pa.table({"code": np.arange(types), "token": encoded.tokens, "documents": _spread(encoded)})
    session.run("INSERT INTO memory.slice_tokens SELECT ?, * FROM new_tokens", [number], new_tokens=tokens)
    # One more code than the slice has types stands for the start of a document.
    codes = np.insert(encoded.codes.astype(np.min_scalar_type(types), copy=False), encoded.offsets[:-1], types)
    file = folder / f"{number}.slice"
    file.write_bytes(codes.data)
    return _Parked(file, types, documents["doc_id"].to_numpy().copy(), np.diff(encoded.offsets) + 1)


def _spread(encoded: Encoded) -> NDArray[Any]:
    """How many documents hold each type."""
    types = len(encoded.tokens)
    spread = np.zeros(types, np.int64)
    # Small groups of documents keep the arrays in the cache.
    for first in range(0, len(encoded.offsets) - 1, 512):
        offsets = encoded.offsets[first : first + 513]
        cells = (len(offsets) - 1) * types
        pairs = (np.arange(len(offsets) - 1) * types).repeat(np.diff(offsets))
        pairs += encoded.codes[offsets[0] : offsets[-1]]
        if cells < 8 * len(pairs):
            held = np.zeros(cells, np.uint8)
            held[pairs] = 1
            spread += held.reshape(-1, types).sum(axis=0, dtype=np.uint16)
        else:
            pairs.sort()
            np.add.at(spread, pairs[np.diff(pairs, prepend=-1) > 0] % max(types, 1), 1)
    return spread


def _write(slices: list[_Parked], session: Session) -> None:
    ids = session.arrow(statement("build/slice_ids"))["id"].to_numpy()
    edges = pairwise(accumulate((part.types for part in slices), initial=0))
    batches = (batch for part, (low, high) in zip(slices, edges, strict=True) for batch in _rows(part, ids[low:high]))
    session.run(statement("build/positions"), encoded=pa.RecordBatchReader.from_batches(_SCHEMA, batches))
    doc_ids, rows = np.concatenate([part.doc_ids for part in slices]), np.concatenate([part.rows for part in slices])
    session.run(statement("build/spans"), lengths=pa.table({"doc_id": doc_ids, "rows": rows, "ends": rows.cumsum()}))


def _rows(part: _Parked, ids: NDArray[Any]) -> Iterator[pa.RecordBatch]:
    codes = np.fromfile(part.file, np.min_scalar_type(part.types))
    part.file.unlink()
    ids = np.append(ids, np.int32(BOUNDARY))
    edges = np.concatenate([[0], np.cumsum(part.rows)])
    for low in range(0, len(codes), _ROW_GROUP):
        high = min(low + _ROW_GROUP, len(codes))
        first, last = np.searchsorted(edges, low, "right") - 1, np.searchsorted(edges, high)
        inside = np.diff(edges[first : last + 1].clip(low, high))
        yield pa.record_batch([part.doc_ids[first:last].repeat(inside), ids.take(codes[low:high])], _SCHEMA)
