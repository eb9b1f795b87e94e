"""Find runs by one pass over a stream. It serves a file with no suffix order, any letter case, and substrings."""

from collections.abc import Iterator

import numpy as np

from luna_db.arrays import Ints, Runs
from luna_db.index.stream import Stream

# For some occurrences: which run each is of, and where it starts.
Found = tuple[Ints, Ints]


class Trie:
    """Distinct runs, as the edges that leave each depth. Every place of a stream follows them at once."""

    def __init__(self, runs: Runs) -> None:
        lengths = runs.lengths
        self.depth = int(lengths.max(initial=0))
        self._edges: list[Ints] = []
        # For each edge, the run that ends with it, or -1.
        self._ending: list[Ints] = []
        alive = np.flatnonzero((lengths > 0) & (runs.holding(-1) == 0))
        nodes = np.zeros(len(alive), np.int64)
        while len(alive):
            edges, nodes = np.unique(
                nodes << 32 | runs.ids[runs.offsets[alive] + len(self._edges)], return_inverse=True
            )
            self._edges.append(edges)
            self._ending.append(ending := np.full(len(edges), -1))
            going = lengths[alive] > len(self._edges)
            ending[nodes[~going]] = alive[~going]
            alive, nodes = alive[going], nodes[going]

    def search(self, ids: Ints) -> Iterator[Found]:
        """The runs that start in `ids`, but for its last `depth` places, which are there for them to run on into."""
        if not self._edges:
            return
        first, ids_to_start = self._edges[0], ids[: len(ids) - self.depth]
        if len(first) == 1:
            places = np.flatnonzero(ids_to_start == int(first[0]))
        else:
            places = np.flatnonzero(np.isin(ids_to_start, first, kind="table"))
        nodes = np.zeros(len(places), np.int64)
        for depth, (edges, ending) in enumerate(zip(self._edges, self._ending, strict=True)):
            keys = nodes << 32 | ids[depth:].take(places)
            nodes = edges[:-1].searchsorted(keys) if len(edges) > 1 else np.zeros(len(keys), np.int64)
            going = np.flatnonzero(edges.take(nodes) == keys)
            places, nodes = places.take(going), nodes.take(going)
            if not len(places):
                return
            if ending.max() >= 0:
                ended = ending.take(nodes)
                yield ended[ended >= 0], places[ended >= 0]


class Scan:
    """With `classes`, each id is read as its class, and runs are made of classes."""

    def __init__(self, stream: Stream, classes: Ints | None = None) -> None:
        self._ids = stream.ids
        self._classes = classes

    def counts(self, runs: Runs) -> Ints:
        distinct, which = runs.distinct()
        tallies = (np.bincount(found, minlength=len(distinct)) for found, _ in self.places(distinct))
        return np.asarray(sum(tallies, np.zeros(len(distinct), np.int64))[which])

    def places(self, runs: Runs) -> Iterator[Found]:
        trie = Trie(runs)
        self._ids.load_if_cheaper(self._ids.size // 100_000)  # two passes cost as much as a load
        for start, ids in self._ids.chunks(trie.depth):
            for which, places in trie.search(ids if self._classes is None else self._classes.take(ids)):
                yield which, places + start
