"""Write a Kneser-Ney model in the ARPA format, for KenLM and speech decoders."""

import gzip
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyRelation

from luna_db.ingest.encode import utf8
from luna_db.model.counts import Counts
from luna_db.model.levels import Ints, Level
from luna_db.model.smoothing import Floats, Smoother
from luna_db.settings import BOUNDARY
from luna_db.store.jobs import Job, Jobs, Progress
from luna_db.store.workspace import replacing

CHUNK = 250_000
# Whitespace and controls would end a word, and KenLM reserves a few words. An escape is itself escaped.
_ESCAPED = re.compile(r"[\s\0-\x1f\x7f]|<(?=U\+[0-9A-F]{4}>)|^<(?=(?:/?s|unk|UNK)>\Z)")


def escape(token: str) -> str:
    return _ESCAPED.sub(lambda found: f"<U+{ord(found[0]):04X}>", token)


def export(counts: Counts, smoother: Smoother, path: Path, progress: Progress | None) -> DuckDBPyRelation:
    opener = partial(gzip.open, compresslevel=1) if path.suffix == ".gz" else open
    with replacing(path) as draft, opener(draft, "wb") as file:
        sizes = _write(counts, smoother, file, progress)
    return counts.session.table({"ngram_order": "INTEGER", "ngrams": "BIGINT"}, range(1, len(sizes) + 1), sizes)


def _write(counts: Counts, smoother: Smoother, file: Any, progress: Progress | None) -> list[int]:
    """Returns the number of n-grams of each order."""
    writer = _Writer(counts, smoother)
    sizes = [len(level.ids) for level in writer.levels]
    sizes[0] += 2  # <s> and <unk>
    # KenLM loads no model without bigrams, so a unigram model has an empty section of them.
    declared = sizes if len(sizes) > 1 else [*sizes, 0]
    file.write(("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(declared, 1))).encode())
    done = 0
    with Jobs(counts.session, progress) as jobs:
        for n, size in enumerate(declared, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            for text in jobs.in_order(writer.section(n) if size else ()):
                file.write(text)
                jobs.progress("Writing n-grams", min(done := done + CHUNK, sum(sizes)), sum(sizes))
    file.write(b"\n\\end\\\n")
    return sizes


class _Writer:
    """A section needs the one before it: an n-gram's probability builds on that of its ending."""

    def __init__(self, counts: Counts, smoother: Smoother) -> None:
        self._smoother = smoother
        self.levels = counts.levels(smoother.order)
        types = counts.vocabulary.tokens(np.arange(1, counts.vocabulary.size + 1))
        self._words = pa.array(["</s>", *map(escape, types), "<unk>", "<s>"], pa.string())
        self._start = len(self._words) - 1
        # For each cell of the last section written: its probability, and the cell of its ending.
        self._probabilities = smoother.unigrams(self.levels[0])
        self._endings = np.zeros(0, np.int64)
        self._rows: list[Ints] = []

    def section(self, n: int) -> list[Job[pa.Buffer]]:
        level = self.levels[n - 1]
        if n == 1:
            return [self._unigrams]
        self._rows.append(np.arange(len(level.sizes), dtype=np.min_scalar_type(-len(level.sizes))).repeat(level.sizes))
        lower, lower_endings = self._probabilities, self._endings
        self._probabilities, self._endings = np.empty(len(level.ids)), np.empty(len(level.ids), np.int64)
        return [
            partial(self._lines, level, np.s_[low : low + CHUNK], lower, lower_endings)
            for low in range(0, len(level.ids), CHUNK)
        ]

    def _unigrams(self, _: object) -> pa.Buffer:
        # The boundary's cell is the end when it is predicted, and the start when it is a context.
        backoffs = self._backoffs(1, np.arange(len(self.levels[0].ids)))
        if backoffs is not None:
            backoffs = np.concatenate([[1], backoffs[1:], [1], backoffs[:1]])
        return _text(np.append(self._probabilities, 1e-99), [self._words], backoffs)

    def _lines(self, level: Level, span: slice, lower: Floats, lower_endings: Ints, _: object) -> pa.Buffer:
        n, smoother = level.order, self._smoother
        cells, rows, ids = np.arange(*span.indices(len(level.ids))), self._rows[n - 2][span], level.ids[span]
        endings = self._endings[span] = self.levels[n - 2].cells(lower_endings[rows], ids) if n > 2 else ids
        probabilities = smoother.blend(smoother.own(level, rows, span), smoother.backoff(level, rows), lower[endings])
        self._probabilities[span] = probabilities

        columns, contexts = [ids], rows
        for above in range(n - 2, 0, -1):
            columns.append(self.levels[above].ids[contexts])
            contexts = self._rows[above - 1][contexts]
        columns.append(np.where(contexts == BOUNDARY, np.int32(self._start), contexts))
        return _text(probabilities, [self._words.take(ids) for ids in reversed(columns)], self._backoffs(n, cells))

    def _backoffs(self, n: int, cells: Ints) -> Floats | None:
        if n == len(self.levels):
            return None
        level, backoffs = self.levels[n], np.ones(len(cells))
        continued = level.sizes[cells] > 0
        backoffs[continued] = self._smoother.backoff(level, cells[continued])
        return backoffs


def _text(probabilities: Floats, words: list[pa.Array], backoffs: Floats | None) -> pa.Buffer:
    def logs(values: Floats) -> pa.Array:
        return pa.array(np.log10(values).astype(np.float32)).cast(pa.string())

    pieces = [logs(probabilities), "\t", *[piece for word in words for piece in (" ", word)][1:]]
    if backoffs is not None:
        pieces += ["\t", logs(backoffs)]
    return utf8(pc.binary_join_element_wise(*pieces, "\n", ""))
