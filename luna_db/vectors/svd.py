"""Word vectors by counting: the truncated SVD of the table of positive PMI (Levy, Goldberg and Dagan, 2015)."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.index.stream import Stream
from luna_db.lm import learning
from luna_db.lm.learning import Outcome, Report
from luna_db.recipe import Recipe
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.vectors.pmi import PmiTable

# A word is thinned once it is commoner than both this share of the corpus and this count.
_THINNED_SHARE, _THINNED_COUNT = 1e-4, 1000
# The singular vectors are scaled by their values to this power. Unscaled, all of them together make every cosine 0.
_POWER = 0.25
# The basis grows in at least so many blocks, each this much wider than the vectors.
_BLOCKS, _SPARE = 4, 12
# Up to this many words, the whole table is factored. Somewhat beyond, the basis has its square of numbers.
_EXACT = 1500
_NOISE = 1e-5


def train(session: Session, recipe: Recipe, folder: Path, report: Report) -> Outcome:
    is_word = f"NOT _luna_is_unwanted(token, {session.settings.rule.wordlike}, NULL)"
    counts = session.arrays(f"SELECT if({is_word}, count, 0) AS count FROM _luna.types ORDER BY id")["count"]
    kept, random = learning.commonest(counts, recipe, least=2), np.random.default_rng(recipe.seed)
    learning.require_room(len(kept) * (recipe.width + _SPARE) * 4 * (2 * _BLOCKS + 6), session.room)
    limit = max(_THINNED_SHARE * session.totals.tokens, _THINNED_COUNT)
    chances, words = np.zeros(len(counts) + 1, np.float32), np.insert(learning.numbered(kept, len(counts), 1), 0, 0)
    chances[0], chances[kept + 1] = 1, np.sqrt(limit / counts[kept]).clip(max=1)

    def thinned() -> Iterator[Ints]:
        for _, ids in Stream(session).ids.chunks():
            yield words.take(ids[random.random(len(ids), np.float32) < chances.take(ids)])

    ids = learning.mapped(thinned(), np.min_scalar_type(len(kept)), folder)
    expected = np.ceil(counts[kept] * chances[kept + 1]).astype(np.int64)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, Jobs(session, None) as jobs:
        report(0, None, [])
        table = PmiTable(jobs, Path(scratch), ids, expected, recipe.context)
        left, values = _truncated(table, recipe.width, random, lambda done: report(0.3 + 0.7 * done, None, []))
    vectors = np.pad(left * values**_POWER, ((0, 0), (0, recipe.width - len(values))))
    # A word with no company, or none that these dimensions tell of, has no direction.
    lengths = np.linalg.norm(vectors, axis=1)
    if not (placed := lengths > 10 * _NOISE * lengths.max()).any():
        raise LunaError("no two words occur together in a document, so svd has nothing to go by. Add longer text.")
    return Outcome(learning.numbered(kept[placed], len(counts), 0), {"embedding": vectors[placed]})


def _truncated(
    table: PmiTable, width: int, random: np.random.Generator, report: Callable[[float], None]
) -> tuple[Ints, Ints]:
    """The first left singular vectors of the table M, and their values, from its projection on a basis."""
    if table.size <= _EXACT:
        basis = np.eye(table.size, dtype=np.float32)
        images = table.times(basis, transposed=True).astype(np.float64)
    else:
        basis, images = _krylov(table, min(width + _SPARE, table.size), random, report)
    squares, turn = _principal(images)
    values = np.sqrt(squares[squares > _NOISE**2 * squares.max(initial=0)][:width])
    return basis @ turn[:, : len(values)], values


def _krylov(
    table: PmiTable, block: int, random: np.random.Generator, report: Callable[[float], None]
) -> tuple[Ints, Ints]:
    """A basis, and Mᵀ times it. Each block is MMᵀ times the one before, made orthonormal (Musco and Musco, 2015)."""
    most = min(max(_BLOCKS * block, _EXACT**2 // table.size), table.size)
    basis, images = (np.empty((table.size, most), np.float32) for _ in range(2))
    latest, filled = random.standard_normal((table.size, block), np.float32), 0
    while filled < most and (new := _beyond(basis[:, :filled], table.times(latest))[:, : most - filled]).size:
        here = np.s_[:, filled : (filled := filled + new.shape[1])]
        basis[here], images[here] = new, (latest := table.times(new, transposed=True))
        latest /= np.sqrt(np.einsum("ij,ij->j", latest, latest)).clip(_NOISE)
        report(filled / most)
    return basis[:, :filled], images[:, :filled]


def _beyond(basis: Ints, block: Ints) -> Ints:
    """An orthonormal basis for what a block adds to one. Twice, since rounding undoes the first time."""
    for _ in range(2):
        floor = _NOISE**2 * np.einsum("ij,ij->j", block, block).max(initial=0)
        block = block - basis @ (basis.T @ block)
        squares, turn = _principal(block.astype(np.float64), floor)
        block = block @ (turn / np.sqrt(squares))
    return block


def _principal(matrix: Ints, floor: float = 0) -> tuple[Ints, Ints]:
    """The squared singular values above a floor, falling, and their right singular vectors."""
    squares, vectors = np.linalg.eigh((matrix.T @ matrix).astype(np.float64))
    kept = np.flatnonzero(squares > floor)[::-1]
    return squares[kept].astype(np.float32), vectors[:, kept].astype(np.float32)
