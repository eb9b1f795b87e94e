"""A vector for each document: the weighted mean of its words', or a pretrained encoder's."""

from collections.abc import Iterator
from functools import partial
from typing import Protocol

import numpy as np

from luna_db.arrays import Ints, Runs
from luna_db.index.stream import Stream
from luna_db.store.jobs import Jobs, Progress
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import Vocabulary
from luna_db.vectors.sparse import Sparse, unit_length
from luna_db.vectors.words import WordVectors

# Some documents' numbers, and their vectors.
Part = tuple[Ints, Ints]
_TEXTS = 64


class Embedder(Protocol):
    def of_query(self, query: str) -> Ints: ...

    def of_documents(self, wanted: Ints, progress: Progress | None) -> Iterator[Part]:
        """The vectors of the documents that are marked in `wanted`, and perhaps of others."""


class MeanOfWords:
    """`scheme` is how a token is weighed, as in the macro `_luna_idf`."""

    def __init__(self, words: WordVectors, vocabulary: Vocabulary, stream: Stream, scheme: str) -> None:
        self._words, self._vocabulary, self._stream = words, vocabulary, stream
        query = "SELECT _luna_idf(?, documents, ?)::FLOAT AS weight FROM _luna.types"
        weights = stream.session.arrays(query, [scheme, stream.session.totals.documents])["weight"]
        self._weights = np.pad(weights, 1)

    def _sums(self, texts: Runs) -> Ints:
        rows = self._words.of_corpus.take(texts.ids)
        return Sparse(rows, texts.offsets, self._weights.take(texts.ids)) @ self._words.directions

    def of_query(self, query: str) -> Ints:
        return np.asarray(self._sums(self._vocabulary.runs([query]))[0])

    def of_documents(self, wanted: Ints, progress: Progress | None) -> Iterator[Part]:
        documents, last = self._stream.documents, None

        def summed(start: int, ids: Ints, _: Session) -> Part:
            first, stop = documents.holding(np.array([start, start + len(ids) - 1])) + np.arange(2)
            offsets = np.hstack([0, documents.starts[first + 1 : stop] - start, len(ids)])
            return np.arange(first, stop), self._sums(Runs(ids, offsets))

        with Jobs(self._stream.session, progress) as jobs:
            for numbers, sums in jobs.in_order(
                partial(summed, *chunk) for chunk in self._stream.ids.chunks(most=2**20)
            ):
                if last is not None and last[0][-1] == numbers[0]:  # a document that two chunks share
                    sums[0] += last[1][-1]
                    last = last[0][:-1], last[1][:-1]
                if last is not None:
                    yield last
                last = numbers, sums
                jobs.progress("Averaging documents", numbers[-1], len(wanted))
        yield from [last] if last else []


class TextEncoder(Protocol):
    def of_texts(self, texts: list[str]) -> Ints: ...


class Encoded:
    def __init__(self, encoder: TextEncoder, stream: Stream) -> None:
        self._encoder, self._stream = encoder, stream

    def of_query(self, query: str) -> Ints:
        return np.asarray(self._encoder.of_texts([query])[0] * bool(query.strip()))

    def of_documents(self, wanted: Ints, progress: Progress | None) -> Iterator[Part]:
        done, total = 0, int(wanted.sum())
        for table in self._stream.session.texts("doc_id, text", "documents"):
            numbers = self._stream.documents.doc_ids.searchsorted(table["doc_id"].to_numpy())
            # Those of like length go together, which spares padding.
            rows = sorted(zip(numbers.tolist(), table["text"].to_pylist(), strict=True), key=lambda row: len(row[1]))
            rows = [row for row in rows if wanted[row[0]]]
            for start in range(0, len(rows), _TEXTS):
                some, texts = zip(*rows[start : start + _TEXTS], strict=True)
                yield np.array(some), self._encoder.of_texts(list(texts))
                if progress:
                    progress(f"Encoded {(done := done + len(some)):,} of {total:,} documents", done, total)


class DocumentVectors:
    """It keeps the vectors that it has worked out, if they all fit."""

    def __init__(self, embedder: Embedder, session: Session) -> None:
        self._embedder, self._session = embedder, session
        self._known = np.zeros(session.totals.documents, bool)
        self._held: Ints | None = None

    def cosines(self, query: str, wanted: Ints, progress: Progress | None) -> Ints:
        """For each wanted document. It is NaN where that or the query has no vector."""
        direction, cosines = unit_length(self._embedder.of_query(query)), np.full(len(wanted), np.nan, np.float32)
        if not direction.any():
            return cosines
        if self._held is not None:
            cosines[:] = self._held @ direction
        elif direction.nbytes * len(wanted) < self._session.room / 4:
            self._held = np.zeros((len(wanted), len(direction)), np.float32)
        if (missing := wanted & ~self._known).any():
            for numbers, vectors in self._embedder.of_documents(missing, progress):
                vectors = unit_length(vectors)
                vectors[~vectors.any(1)] = np.nan
                cosines[numbers] = vectors @ direction
                if self._held is not None:
                    self._held[numbers], self._known[numbers] = vectors, True
        return np.where(wanted, cosines, np.nan)
