"""Grow texts token by token, as lists of ids.

Text i reads the uniform numbers from i × length on, so it does not depend on how many texts are asked for,
nor on whether they are grown one at a time or all in step.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from luna_db.model.draw import Wheel
from luna_db.model.levels import Level
from luna_db.model.search import MISSING, Ints, last_at_most
from luna_db.settings import BOUNDARY

Context = tuple[int, ...]
_BLOCK = 1 << 22


@dataclass
class Walk:
    ids: list[int]
    ended: bool = False
    cycle: list[int] | None = None


def _last(context: Context, size: int) -> Context:
    return context[-size:] if size else ()


def one_by_one(
    wheel_after: Callable[[Context], Wheel], prompt: Context, order: int, texts: int, length: int, seed: int, room: int
) -> Iterator[Walk]:
    """`room` is the number of wheels that may be kept for reuse."""
    wheels: dict[Context, Wheel] = {}
    bits = np.random.PCG64(seed)
    random = np.random.Generator(bits)
    keep = slice(1 - order, None) if order > 1 else slice(0)
    for _ in range(texts):
        walk, context, drawn = Walk([]), prompt[keep], 0
        append = walk.ids.append
        while drawn < length and not walk.ended:
            uniforms = random.random(min(length - drawn, drawn + 256, 65_536))
            drawn += len(uniforms)
            for uniform in uniforms.tolist():
                spin = wheels.get(context)
                if spin is None:
                    if len(wheels) > room:
                        wheels.clear()
                    spin = wheels[context] = wheel_after(context)
                token = spin(uniform)
                if token == BOUNDARY:
                    walk.ended = True
                    break
                append(token)
                context = (*context, token)[keep]
        bits.advance(length - drawn)
        yield walk


def greedily(likeliest_after: Callable[[Context], int], prompt: Context, order: int, length: int) -> Walk:
    ids: list[int] = []
    first_seen: dict[Context, int] = {}
    context = _last(prompt, order - 1)
    while context not in first_seen:
        if len(ids) == length:
            return Walk(ids)
        first_seen[context] = len(ids)
        token = likeliest_after(context)
        if token == BOUNDARY:
            return Walk(ids, ended=True)
        ids.append(token)
        context = _last((*context, token), order - 1)
    start, end = first_seen[context], len(ids)
    repeated = islice(cycle(ids[start:]), length - end)
    # Name the period from where the text first enters it, which is before any context repeats.
    while start and ids[start - 1] == ids[end - 1]:
        start, end = start - 1, end - 1
    return Walk([*ids, *repeated], cycle=ids[start:end])


def fits_in_step(texts: int, length: int) -> bool:
    """Whether enough texts fit side by side to repay numpy's cost for each step."""
    return min(texts, _BLOCK // max(length, 1)) >= 32


def in_step(levels: list[Level], prompt: Context, texts: int, length: int, seed: int) -> Iterator[Walk]:
    """The same texts as `one_by_one` gives from raw counts, many at a time."""
    random = np.random.default_rng(seed)
    # The cell of the prompt's last 0, 1, 2 … tokens.
    start = [0] + [MISSING] * (len(levels) - 1)
    for token in _last(prompt, len(levels) - 1):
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
