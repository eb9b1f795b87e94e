"""Draw many texts from raw counts at once, a step of all of them at a time."""

from collections.abc import Iterator

import numpy as np

from luna_db.arrays import Ints
from luna_db.lm.model import Walk
from luna_db.lm.ngram.levels import Level
from luna_db.lm.ngram.search import MISSING, last_at_most
from luna_db.settings import BOUNDARY

_BLOCK = 1 << 22


def fits(texts: int, length: int) -> bool:
    """Whether enough texts fit side by side to repay numpy's cost for each step."""
    return min(texts, _BLOCK // max(length, 1)) >= 32


def walks(levels: list[Level], prompt: tuple[int, ...], texts: int, length: int, seed: int) -> Iterator[Walk]:
    """The same texts as `walk.one_by_one` gives from raw counts, many at a time."""
    random = np.random.default_rng(seed)
    # The cell of the prompt's last 0, 1, 2 … tokens.
    start = [0] + [MISSING] * (len(levels) - 1)
    for token in prompt:
        start = [0, *(level.cell(cell, token) for level, cell in zip(levels[:-1], start, strict=False))]
    width = _BLOCK // max(length, 1)
    for first in range(0, texts, width):
        uniforms = random.random((min(width, texts - first), length))
        ids = np.zeros(uniforms.shape, np.int32)
        alive = np.arange(len(ids))
        contexts = [np.full(len(ids), cell) for cell in start]
        for step in range(length):
            tokens = np.full(len(alive), MISSING)
            for level, cells in zip(reversed(levels), reversed(contexts), strict=True):
                lanes = np.flatnonzero((tokens == MISSING) & (cells != MISSING))
                if len(lanes):
                    tokens[lanes] = _draw(level, cells[lanes], uniforms[alive[lanes], step])
            ids[alive, step] = tokens
            going = tokens != BOUNDARY
            alive, tokens = alive[going], tokens[going]
            if not len(alive):
                break
            # A token's cell in the first level is its id.
            longer = [np.full(len(alive), MISSING) for _ in levels[2:]]
            for level, cells, found in zip(levels[1:], contexts[1:], longer, strict=False):
                lanes = np.flatnonzero(cells[going] != MISSING)
                found[lanes] = level.cells(cells[going][lanes], tokens[lanes])
            contexts = [np.zeros_like(tokens), tokens, *longer][: len(levels)]
        for row, size in zip(ids, np.count_nonzero(ids, axis=1).tolist(), strict=True):
            yield Walk(row[:size].tolist(), ended=size < length)


def _draw(level: Level, rows: Ints, uniforms: Ints) -> Ints:
    low, high = level.cumulative[level.starts[rows]], level.cumulative[level.starts[rows + 1]]
    picks = low + (uniforms * (high - low)).astype(np.int64)
    return level.ids.take(last_at_most(level.cumulative, level.starts, rows, picks))
