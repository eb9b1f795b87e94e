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

from luna_db.build.bags import Bags
from luna_db.ingest.encode import encode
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
        documents = {"documents": sum(len(part.doc_ids) for part in slices)}
        [ids] = self._jobs.each("Numbering tokens", [lambda job: job.arrow(statement("build/slice_ids"), documents)])
        codes = [ids[low:high] for low, high in pairwise(accumulate((part.types for part in slices), initial=0))]
        written = self._jobs.start(partial(_write, slices, codes))
        norms = self._jobs.each("Writing positions", map(partial(partial, _weigh), slices, codes))
        self._jobs.finish("Writing positions", [written, self._jobs.start(partial(_write_spans, slices, norms))])
        return [range(*ends) for ends in pairwise(accumulate((int(part.rows.sum()) for part in slices), initial=0))]


def _park(documents: pa.Table, number: int, folder: Path, session: Session) -> _Parked:
    if session.settings.holdout:
        documents = session.arrow("FROM new_documents WHERE NOT _luna_held_out(text)", new_documents=documents)
    encoded = encode(session, documents["text"].combine_chunks())
    types = len(encoded.tokens)
    bags = Bags.of(encoded)
    holding = np.bincount(bags.codes, minlength=types)
    tokens = pa.table({"code": np.arange(types), "token": encoded.tokens, "documents": holding})
    session.run("INSERT INTO memory.slice_tokens SELECT ?, * FROM new_tokens", [number], new_tokens=tokens)
    # One more code than the slice has types stands for the start of a document.
    codes = np.insert(encoded.codes.astype(np.min_scalar_type(types), copy=False), encoded.offsets[:-1], types)
    file = folder / f"{number}.slice"
    file.write_bytes(codes.data)
    np.savez(file.with_suffix(".npz"), **vars(bags))
    return _Parked(file, types, documents["doc_id"].to_numpy().copy(), np.diff(encoded.offsets) + 1)


def _weigh(part: _Parked, weights: pa.Table, _: Session) -> NDArray[Any]:
    with np.load(file := part.file.with_suffix(".npz")) as arrays:
        bags = Bags(**arrays)
    file.unlink()
    return bags.norms([np.ones(part.types), weights["plain"].to_numpy(), weights["sklearn"].to_numpy()])


def _write(slices: list[_Parked], codes: list[pa.Table], session: Session) -> None:
    batches = (batch for part, own in zip(slices, codes, strict=True) for batch in _rows(part, own["id"].to_numpy()))
    session.run(statement("build/positions"), encoded=pa.RecordBatchReader.from_batches(_SCHEMA, batches))


def _write_spans(slices: list[_Parked], norms: list[NDArray[Any]], session: Session) -> None:
    doc_ids, rows = np.concatenate([part.doc_ids for part in slices]), np.concatenate([part.rows for part in slices])
    columns = dict(zip(("count_norm", "plain_norm", "sklearn_norm"), np.hstack(norms), strict=True))
    lengths = pa.table({"doc_id": doc_ids, "rows": rows, "ends": rows.cumsum(), **columns})
    session.run(statement("build/spans"), lengths=lengths)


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
