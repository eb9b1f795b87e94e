"""Each document's runs of five words, as 64-bit hashes that wait on disk, and about how often each occurs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from luna_db.arrays import Ints, Runs, distinct, paired, running_totals
from luna_db.audit.shelf import Shelf
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.tokens.words import Words

WIDTH = 5
_ODD = np.uint64(0x9E3779B97F4A7C15)
_COMMON_BITS, _MANY = 20, 127


@dataclass(frozen=True)
class Shingles:
    file: Path
    # Document i has the runs from offsets[i] up to offsets[i + 1], repeats included.
    offsets: Ints
    # Counts by hash, in tables that are too small to keep all runs apart. So none is too low, and a 1 is certain.
    # The first stops at _MANY, and the second tells the commoner runs apart.
    _rare: Ints
    _common: Ints

    @classmethod
    def of(cls, jobs: Jobs, shelf: Shelf, chosen: Ints, folder: Path) -> "Shingles":
        """Documents that are not `chosen` have none."""
        rare, common = np.zeros(min(shelf.sizes.sum(), jobs.room // 2 + 1, 2**31), np.uint8), np.zeros(2**_COMMON_BITS)
        lengths = np.zeros(len(shelf), np.int64)

        def cut(part: slice, rows: pa.Table, session: Session) -> tuple[Runs, Ints, Ints]:
            runs = _hashed(session, rows["text"].combine_chunks().filter(chosen[part]))
            cells = np.sort(_cells(runs.ids, len(rare)).astype(np.uint32))
            firsts = np.flatnonzero(np.insert(cells[1:] != cells[:-1], 0, True)[: len(cells)])
            return runs, cells.take(firsts).astype(np.intp), np.diff(firsts, append=len(cells))

        with (file := folder / "shingles").open("wb") as parked:
            for part, (runs, cells, times) in shelf.map(jobs, "Reading documents", cut):
                parked.write(runs.ids.data)
                lengths[part][chosen[part]] = runs.lengths
                rare[cells] = np.minimum(rare.take(cells) + times, _MANY)
                often = np.flatnonzero(rare.take(cells) == _MANY)
                np.add.at(common, cells[often] % len(common), times[often])
        return cls(file, running_totals(lengths), rare, common)

    def between(self, part: slice) -> Runs:
        offsets = self.offsets[part.start : part.stop + 1]
        return Runs(
            np.fromfile(self.file, np.uint64, offsets[-1] - offsets[0], offset=8 * offsets[0]), offsets - offsets[0]
        )

    def rarity(self, hashes: Ints) -> Ints:
        """A byte that rises with each run's count. It is 1 only for a run that occurs once."""
        found = self._rare.take(cells := _cells(hashes, len(self._rare)))
        often = np.flatnonzero(found == _MANY)
        found[often] += (3 * np.log2(self._common[cells[often] % len(self._common)] + 1)).astype(np.uint8)
        return found

    def similarities(self, ones: Ints, others: Ints) -> Ints:
        """The Jaccard similarity of each pair of documents."""
        documents, which = np.unique(np.concatenate([ones, others]), return_inverse=True)
        lengths = self.offsets[documents + 1] - self.offsets[documents]
        with self.file.open("rb", buffering=0) as file:  # a mapped file would count as resident
            spans = zip(self.offsets[documents].tolist(), lengths.tolist(), strict=True)
            hashes = b"".join([file.read(8 * length) for start, length in spans if file.seek(8 * start) >= 0])
        names = pa.array(np.frombuffer(hashes, np.uint64)).dictionary_encode().indices.to_numpy()
        cells = distinct(paired(np.arange(len(documents)).repeat(lengths), names))
        both = Runs(cells & 2**32 - 1, cells.searchsorted(np.arange(len(documents) + 1) << 32)).take(which)
        cells = np.sort(paired(np.tile(np.arange(len(ones)), 2).repeat(both.lengths), both.ids))
        shared = np.bincount(cells[1:][cells[1:] == cells[:-1]] >> 32, minlength=len(ones))
        return np.asarray(shared / (both.lengths.reshape(2, -1).sum(axis=0) - shared))


def _cells(hashes: Ints, size: int) -> Ints:
    cells = hashes >> np.uint64(32)
    cells *= np.uint64(size)
    cells >>= np.uint64(32)
    return cells.view(np.int64)


def _hashed(session: Session, texts: pa.Array) -> Runs:
    """A shorter document is one run. One with no words, such as a row of stars, is compared as it stands."""
    words = Words(session).encode(texts)
    wordless, lengths = words.lengths == 0, np.maximum(words.lengths, WIDTH)
    items = pa.table({"item": pa.concat_arrays([words.tokens, texts.filter(wordless)])})
    numbers = session.arrays("SELECT md5_number_lower(item) AS number FROM _luna_items", _luna_items=items)["number"]
    stream = np.insert(numbers.take(words.codes), words.offsets[1:].repeat(lengths - words.lengths), 0)
    starts = running_totals(lengths)
    stream[starts[:-1][wordless]] = numbers[len(words.tokens) :]
    hashes = stream[: len(stream) - WIDTH + 1].copy()
    for place in range(1, WIDTH):
        hashes *= _ODD
        hashes += stream[place : place + len(hashes)]
    # Without this, the hashes of a document would have the same sum whatever the order of its words.
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    crossing = (starts[1:-1, None] - np.arange(1, WIDTH)).ravel()
    return Runs(np.delete(hashes, crossing), running_totals(lengths - WIDTH + 1))
