"""Find the copies and near copies among the documents, by the Jaccard similarity of their sets of five-word runs."""

import shutil
import tempfile
import weakref
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.arrays import Floats, Ints, batches, distinct, running_totals
from luna_db.audit.clusters import SLACK, Clusters
from luna_db.audit.shelf import Shelf
from luna_db.audit.shingles import Shingles
from luna_db.store.jobs import Jobs, Progress
from luna_db.store.session import Session
from luna_db.store.statements import literal, parquet
from luna_db.tokens.words import word_session

# What searching takes for one member of a bucket.
_MEMBER_BYTES = 300


@dataclass(frozen=True)
class Duplicates:
    """For each member of a cluster, in order: its number on the shelf, its cluster's lowest, and its similarity."""

    numbers: Ints
    lowest: Ints
    similarity: Floats

    @classmethod
    def of(
        cls, session: Session, shelf: Shelf, threshold: float, progress: Progress | None, chosen: Ints | None = None
    ) -> "Duplicates":
        with (
            tempfile.TemporaryDirectory(prefix="luna-") as folder,
            closing((words := word_session(session)).connection),
            Jobs(words, progress) as jobs,
        ):
            chosen = np.ones(len(shelf), bool) if chosen is None else chosen
            shingles, sketches = Shingles.of(jobs, shelf, chosen, Path(folder)), []
            words.run("CREATE TEMP TABLE prefixes (bucket BIGINT, number BIGINT, reach BIGINT)")
            for _, (sketch, prefixes) in shelf.map(
                jobs, "Finding rare runs", partial(_sketch, shingles, threshold), None
            ):
                words.run("INSERT INTO temp.prefixes FROM _luna_arriving", _luna_arriving=prefixes)
                sketches.append(sketch)
            numbers, sums, sizes, bits = (np.concatenate(parts, axis=-1) for parts in zip(*sketches, strict=True))
            clusters = Clusters(jobs, shingles, threshold, numbers, sizes, bits)
            # Copies are linked to the first of them, which alone goes on.
            _, firsts, which = np.unique(sums, return_index=True, return_inverse=True)
            copies = np.flatnonzero(is_copy := firsts[which] != np.arange(len(numbers)))
            clusters.link(copies, firsts[which[copies]], np.ones(len(copies)))
            parts = words.value("SELECT count(*) FROM temp.prefixes") * _MEMBER_BYTES // words.room + 1
            for part in range(parts):
                jobs.progress("Comparing documents", part, parts)
                buckets, members, reach = words.arrays(
                    "FROM temp.prefixes WHERE bucket % ? = ? AND number IN (FROM _luna_first) ORDER BY bucket",
                    [parts, part],
                    _luna_first={"number": numbers[~is_copy]},
                ).values()
                clusters.search(buckets, numbers.searchsorted(members), reach)
        linked = clusters.closest > 0
        return cls(numbers[linked], numbers[clusters.lowest[linked]], clusters.closest[linked])

    @property
    def redundant(self) -> Ints:
        """Every member but each cluster's lowest."""
        return np.asarray(self.numbers[self.numbers != self.lowest])

    def relation(self, session: Session, shelf: Shelf, top: int) -> DuckDBPyRelation:
        """The members of the `top` largest clusters, or of all for 0."""
        shown = np.lexsort((self.lowest, -np.bincount(self.lowest)[self.lowest]))
        shown = shown[(self.numbers == self.lowest)[shown].cumsum() <= (top or len(shown))]
        folder, files = Path(tempfile.mkdtemp(prefix="luna-")), []
        remove = weakref.finalize(session.connection, shutil.rmtree, folder, ignore_errors=True)
        held_out = ", doc_id IN (SELECT doc_id FROM holdout) AS held_out" * ("holdout" in shelf.tables)
        rows = f"(SELECT doc_id, text FROM {shelf.rows}) JOIN _luna_members USING (doc_id)"
        # In little memory, DuckDB can neither sort many long texts nor read them from a table. So they wait in parts.
        for part in batches(shelf.sizes[self.numbers[shown]], session.room // 8 + 1) or [slice(0, 0)]:
            members = {
                "doc_id": shelf.doc_ids[self.numbers[some := shown[part]]],
                "cluster": shelf.doc_ids[self.lowest[some]],
                "similarity": self.similarity[some],
                "place": np.arange(len(some)),
            }
            files.append(file := folder / f"{part.start}.parquet")
            query = f"SELECT doc_id, cluster, similarity, text{held_out} FROM {rows} ORDER BY place"
            session.run(f"COPY ({query}) TO {literal(str(file))}", _luna_members=members)
        weakref.finalize(answer := session.relation(f"FROM {parquet(files)}"), remove)
        return answer


def _sketch(shingles: Shingles, threshold: float, part: slice, *_: object) -> tuple[list[Ints], dict[str, Ints]]:
    """Of the documents that may have a partner: numbers, sums of hashes, sizes and bits; and their rarest runs."""
    runs, least = shingles.between(part), threshold * (1 - SLACK)
    rarity = shingles.rarity(runs.ids)
    # In most documents, too many runs occur nowhere else.
    repeated = np.diff(np.flatnonzero(rarity > 1).searchsorted(runs.offsets))
    alive = (repeated >= least * runs.lengths) & (runs.lengths > 0)
    numbers, rarity, runs = np.flatnonzero(alive), rarity[alive.repeat(runs.lengths)], runs.take(np.flatnonzero(alive))
    # One sort puts each document's distinct runs in order: 16 bits of its number, 8 of rarity and 40 of the hash.
    owners = np.arange(len(numbers), dtype=np.uint64).repeat(runs.lengths)
    keys = distinct(owners << 48 | rarity.astype(np.uint64) << 40 | runs.ids >> 24)
    owners, buckets = (keys >> 48).view(np.int64), (keys & 2**48 - 1).view(np.int64)
    sizes = np.bincount(owners, minlength=len(numbers))
    starts = running_totals(sizes)
    flips, quarter = np.uint64(1) << (keys & 63), (keys >> 6 & 3).astype(np.uint8)
    bits = np.array([np.bitwise_xor.reduceat(flips * (quarter == one), starts[:-1]) for one in range(4)])
    # If this is the first run that two documents share, they share at most those from here on.
    left, size = starts[1:].repeat(sizes) - np.arange(len(keys)), sizes.repeat(sizes)
    early = np.flatnonzero((left >= least * size) & (buckets >> 40 > 1))
    reach = np.minimum(left[early] * (1 + 1 / least) - size[early], 2**40).astype(np.int64)
    prefixes = {"bucket": buckets[early], "number": numbers[owners[early]] + part.start, "reach": reach}
    return [numbers + part.start, np.add.reduceat(runs.ids, runs.offsets[:-1]), sizes, bits], prefixes
