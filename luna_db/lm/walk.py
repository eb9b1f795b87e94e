"""Grow texts token by token, as lists of ids.

Text i reads the uniform numbers from i × length on, so it does not depend on how many texts are asked for,
nor on whether they are grown one at a time or all in step.
"""

from collections.abc import Callable, Hashable, Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np

from luna_db.lm.draw import Wheel
from luna_db.lm.model import LanguageModel, Row, Walk, distributions
from luna_db.settings import BOUNDARY

# How many cells of rows are kept for reuse, and what a state or a step costs beside those.
_CELLS, _OVERHEAD = 10_000_000, 20


def one_by_one(
    model: LanguageModel,
    wheel_at: Callable[[Any], tuple[Wheel, int]],
    start: Hashable,
    texts: int,
    length: int,
    seed: int,
) -> Iterator[Walk]:
    """`wheel_at` gives a state's wheel and its size. A state that recurs keeps its wheel and its exits."""
    known: dict[Hashable, tuple[Any, Wheel, dict[int, Any]]] = {}
    held = 0

    def node(state: Hashable) -> tuple[Any, Wheel, dict[int, Any]]:
        nonlocal held
        if held > _CELLS:
            forget()
        held += _OVERHEAD
        if state not in known:
            spin, cells = wheel_at(state)
            known[state], held = (state, spin, {}), held + cells + 4 * _OVERHEAD
        return known[state]

    def forget() -> None:
        nonlocal held
        held = 0
        while known:
            known.popitem()[1][2].clear()

    bits = np.random.PCG64(seed)
    random = np.random.Generator(bits)
    for _ in range(texts):
        walk, drawn, token = Walk([]), 0, None
        state, spin, onward = node(start)
        append = walk.ids.append
        while drawn < length and not walk.ended:
            uniforms = random.random(min(length - drawn, drawn + 256, 65_536))
            drawn += len(uniforms)
            for uniform in uniforms.tolist():
                if token is not None:
                    if (following := onward.get(token)) is None:
                        following = onward[token] = node(model.step(state, token))
                    state, spin, onward = following
                if (token := spin(uniform)) == BOUNDARY:
                    walk.ended = True
                    break
                append(token)
        bits.advance(length - drawn)
        yield walk
    forget()


def side_by_side(
    model: LanguageModel,
    wheel_of: Callable[[Row], Wheel],
    start: Hashable,
    texts: int,
    length: int,
    seed: int,
    lanes: int,
) -> Iterator[Walk]:
    """For a model whose states are not worth keeping, and that works out several rows as quickly as one."""
    for first in range(0, texts, lanes):
        walks = [Walk([]) for _ in range(min(lanes, texts - first))]
        going = [
            (walk, np.random.Generator(np.random.PCG64(seed).advance(number * length)), start)
            for number, walk in enumerate(walks, first)
        ]
        for left in reversed(range(length)):
            stepped, going = going, []
            rows = distributions(model, [state for *_, state in stepped])
            for (walk, random, state), row in zip(stepped, rows, strict=True):
                walk.ended = (token := wheel_of(row)(random.random())) == BOUNDARY
                if not walk.ended:
                    walk.ids.append(token)
                    going += [(walk, random, model.step(state, token))] if left else []
            if not going:
                break
        yield from walks


def greedily(model: LanguageModel, likeliest_at: Callable[[Any], int], state: Hashable, length: int) -> Walk:
    ids: list[int] = []
    first_seen: dict[Hashable, int] = {}
    while state not in first_seen:
        if len(ids) == length:
            return Walk(ids)
        first_seen[state] = len(ids)
        if (token := likeliest_at(state)) == BOUNDARY:
            return Walk(ids, ended=True)
        ids.append(token)
        state = model.step(state, token)
    start, end = first_seen[state], len(ids)
    repeated = islice(cycle(ids[start:]), length - end)
    # Name the period from where the text first enters it, which is before any state repeats.
    while start and ids[start - 1] == ids[end - 1]:
        start, end = start - 1, end - 1
    return Walk([*ids, *repeated], cycle=ids[start:end])
