"""A stored model's word vectors: their neighbours, their map, and the text format of word2vec."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.arrays import Ints
from luna_db.lm.arpa.spelling import escape
from luna_db.store.models import NO_ROW, Stored
from luna_db.store.workspace import writing
from luna_db.tokens.vocabulary import Vocabulary, ids_among
from luna_db.vectors.sparse import ranked, unit_length

_LINES = 10_000


class WordVectors:
    """Its arrays go by the ids of its own vocabulary. Those of the boundary and of "unknown" lead to zeros."""

    def __init__(self, stored: Stored, counted: Vocabulary) -> None:
        known = stored.classes != NO_ROW
        self.name, self._counted = stored.name, counted
        self.vocabulary = counted.of_model(stored.rule, stored.tokens.filter(known))
        self._vectors = np.pad(stored.weights["embedding"][stored.classes[known]], ((1, 1), (0, 0)))
        self.directions = unit_length(self._vectors)

    @cached_property
    def of_corpus(self) -> Ints:
        """Its id for each of the corpus's."""
        return np.insert(ids_among(self.vocabulary.column, self._counted.column), 0, 0)

    @cached_property
    def counts(self) -> Ints:
        """How often today's corpus has each token."""
        counts = np.zeros(len(self._vectors), np.int64)
        counts[self.of_corpus[1:]] = self._counted.session.arrays("SELECT count FROM _luna.types")["count"]
        counts[-1] = 0
        return counts

    def nearest(self, plus: Sequence[int], minus: Sequence[int], top: int, min_count: int = 1) -> tuple[Ints, Ints]:
        """The other ids whose cosine with a sum of directions is highest, and those cosines."""
        wanted = self.directions[list(plus)].sum(0) - self.directions[list(minus)].sum(0)
        eligible = (self.counts >= min_count) & (np.linalg.norm(wanted) > 1e-6)
        eligible[[0, -1, *plus, *minus]] = False
        return ranked(self.directions @ unit_length(wanted), eligible, top)

    def commonest(self) -> Ints:
        return np.argsort(-self.counts[1:-1], kind="stable") + 1

    def flattened(self, ids: Sequence[int]) -> tuple[Ints, float]:
        """Some directions on their first two principal components, and the share of the variance that those keep."""
        chosen = self.directions[list(ids)].astype(np.float64)
        left, values, _ = np.linalg.svd(np.pad(chosen - chosen.mean(0), ((0, 0), (0, 1))), full_matrices=False)
        points = (left * values)[:, :2]
        # A component's sign is arbitrary, so the first word settles it.
        total = np.square(values).sum()
        return points * np.where(points[0] > 0, -1, 1), np.square(values[:2]).sum() / total if total else 1

    def export(self, path: Path) -> tuple[int, int]:
        """Commonest first, as other programs expect. Returns the numbers of tokens and of dimensions."""
        order, width = self.commonest(), self._vectors.shape[1]
        with writing(path) as (file, _):
            file.write(f"{len(order)} {width}\n".encode())
            for some in np.split(order, range(_LINES, len(order), _LINES)):
                numbers = pa.array(self._vectors[some].ravel()).cast(pa.string())
                rows = pc.binary_join(pa.ListArray.from_arrays(np.arange(len(some) + 1) * width, numbers), " ")
                words = (escape(token, reserved=False) for token in self.vocabulary.tokens(some))
                file.write("".join(map("{} {}\n".format, words, rows.to_pylist())).encode())
        return len(order), width
