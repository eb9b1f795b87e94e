"""Write a Kneser-Ney model in the ARPA format, for KenLM and speech decoders.

The tables stream past in stretches, so memory does not grow with the model. An n-gram's probability builds on
that of its ending, which lies anywhere in the order below: each stretch is joined to a scan of that order.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from duckdb import DuckDBPyRelation

from luna_db.arrays import Floats, Ints
from luna_db.lm.arpa.spelling import END, START, UNKNOWN_WORD, escape
from luna_db.lm.ngram.counts import Counts
from luna_db.lm.ngram.smoothing import Smoother
from luna_db.settings import BOUNDARY
from luna_db.store.jobs import Job, Jobs, Progress
from luna_db.store.statements import id_columns, parquet
from luna_db.store.workspace import writing
from luna_db.tokens.encoding import utf8

CHUNK = 245_760
# Each stretch costs a scan of the order below, but a larger one needs more fresh memory.
_STRETCH = 6_000_000


def export(counts: Counts, smoother: Smoother, path: Path, progress: Progress | None) -> DuckDBPyRelation:
    with writing(path) as (file, folder):
        sizes = _write(_Writer(counts, smoother, folder), file, progress)
    return counts.session.table({"ngram_order": "INTEGER", "ngrams": "BIGINT"}, range(1, len(sizes) + 1), sizes)


def _write(writer: "_Writer", file: Any, progress: Progress | None) -> list[int]:
    """Returns the number of n-grams of each order."""
    session = writer.counts.session
    sizes = [
        session.value(f"SELECT count(*) FROM _luna.counts_{n} WHERE w{n} >= 0") for n in range(1, writer.order + 1)
    ]
    sizes[0] += 2  # <s> and <unk>
    # KenLM loads no model without bigrams, so a unigram model has an empty section of them.
    declared = sizes if len(sizes) > 1 else [*sizes, 0]
    file.write(("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(declared, 1))).encode())
    done = 0
    with Jobs(session, progress) as jobs:
        for n, size in enumerate(declared, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            for text in jobs.in_order(writer.section(n) if size else ()):
                file.write(text)
                jobs.progress("Writing n-grams", min(done := done + CHUNK, sum(sizes)), sum(sizes))
    file.write(b"\n\\end\\\n")
    return sizes


class _Writer:
    """A section needs the probabilities of the one before it, which wait in `folder`."""

    def __init__(self, counts: Counts, smoother: Smoother, folder: Path) -> None:
        self.counts = counts
        self.order = smoother.order
        self._smoother = smoother
        self._folder = folder
        self._chunk = min(CHUNK, counts.session.room // 3000 + 1)
        self._unigrams = smoother.unigrams(counts.levels(1)[0])
        types = counts.vocabulary.column
        odd = pc.match_substring_regex(types, r"[^\pL\pM\pN\pP]")
        escaped = pa.array(map(escape, types.filter(odd).to_pylist()), pa.string())
        ends, others = pa.array([END]), pa.array([UNKNOWN_WORD, START])
        words = pa.concat_arrays([ends, pc.replace_with_mask(types, odd, escaped), others])
        self._words = pc.binary_join_element_wise(words, " ", "")

    def section(self, n: int) -> Iterator[Job[pa.Buffer]]:
        backoffs = _Tap(self._backoffs(n + 1)) if n < self.order else None
        if n == 1:
            weights = backoffs.take(len(self._unigrams) - 1) if backoffs else None
            # The boundary's cell is the end when it is predicted, and the start when it is a context.
            weights = None if weights is None else np.concatenate([[1], weights[1:], [1], weights[:1]])
            probabilities, ids = np.hstack([self._unigrams, 1e-99]), np.arange(len(self._words))
            for part in self._chunks(len(ids)):
                yield partial(self._lines, probabilities[part], [ids[part]], None if weights is None else weights[part])
            return
        for columns, probabilities in self._probabilities(n):
            weights = None
            if backoffs:
                # Each n-gram that does not end a document is the context of one row of the next table.
                weights, continued = np.ones(len(probabilities)), columns[-1] != BOUNDARY
                weights[continued] = backoffs.take(int(continued.sum()))
            first = np.where(columns[0] == BOUNDARY, np.int32(len(self._words) - 1), columns[0])
            yield partial(self._lines, probabilities, [first, *columns[1:]], weights)

    def _probabilities(self, n: int) -> Iterator[tuple[list[Ints], Floats]]:
        smoother, session = self._smoother, self.counts.session
        schema = pa.schema([*((f"w{place}", pa.int32()) for place in range(1, n + 1)), ("probability", pa.float64())])
        with pq.ParquetWriter(self._file(n), schema, compression="none", use_dictionary=False) as kept:
            for contexts, level in self.counts.stretches(n, min(session.room // 450 + 1, _STRETCH)):
                cells = np.flatnonzero(level.ids >= 0)
                rows = np.arange(len(level.sizes)).repeat(level.sizes).take(cells)
                columns = [column.take(cells) for column in (*contexts, level.ids)]
                endings = self._endings(columns[1:]) if n > 2 else self._unigrams.take(columns[-1])
                found = smoother.blend(
                    smoother.formula.own(level, rows, cells), smoother.formula.backoff(level, rows), endings
                )
                if n < self.order:
                    kept.write_table(pa.table([*columns, found], schema=schema))
                for part in self._chunks(len(found)):
                    yield [column[part] for column in columns], found[part]
        self._file(n - 1).unlink(missing_ok=True)

    def _endings(self, columns: list[Ints]) -> Floats:
        """The probabilities of some n-grams of the last section."""
        n = len(columns)
        asked = {f"w{place}": column for place, column in enumerate(columns, 1)} | {"row": np.arange(len(columns[0]))}
        query = f"SELECT row, probability FROM {parquet([self._file(n)])} JOIN _luna_asked USING ({id_columns(n)})"
        found = self.counts.session.arrays(query, _luna_asked=asked)
        probabilities = np.empty(len(columns[0]))
        probabilities[found["row"]] = found["probability"]
        return probabilities

    def _chunks(self, size: int) -> Iterator[slice]:
        return (np.s_[low : low + self._chunk] for low in range(0, size, self._chunk))

    def _backoffs(self, n: int) -> Iterator[Floats]:
        for _, level in self.counts.stretches(n, self._chunk):
            yield self._smoother.formula.backoff(level, slice(None))

    def _file(self, n: int) -> Path:
        return self._folder / f"{n}.parquet"

    def _lines(self, probabilities: Floats, columns: list[Ints], backoffs: Floats | None, _: object) -> pa.Buffer:
        return _text(probabilities, self._words.take(np.stack(columns, axis=1).ravel()), backoffs)


class _Tap:
    """Read a stream of arrays in amounts of another size."""

    def __init__(self, arrays: Iterator[Floats]) -> None:
        self._arrays = arrays
        self._held = np.zeros(0)

    def take(self, amount: int) -> Floats:
        parts = [self._held]
        while sum(map(len, parts)) < amount:
            parts.append(next(self._arrays))
        taken, self._held = np.split(np.concatenate(parts), [amount])
        return taken


def _text(probabilities: Floats, words: pa.Array, backoffs: Floats | None) -> pa.Buffer:
    """`words` has each line's in turn, each with a space after it."""

    def logs(values: Floats) -> pa.Array:
        return pa.array(np.log10(values).astype(np.float32)).cast(pa.string())

    # Joining costs by the piece, so a line's words are read as one string, whose last space is overwritten.
    edges = np.frombuffer(words.buffers()[1], np.int32, len(words) + 1)[:: len(words) // len(probabilities)].copy()
    spelled = np.frombuffer(words.buffers()[2], np.uint8).copy()
    spelled[edges[1:] - 1] = ord("\n" if backoffs is None else "\t")
    ngrams = pa.StringArray.from_buffers(len(probabilities), pa.py_buffer(edges), pa.py_buffer(spelled))
    ending = [] if backoffs is None else [logs(backoffs), "\n"]
    return utf8(pc.binary_join_element_wise(logs(probabilities), "\t", ngrams, *ending, ""))
