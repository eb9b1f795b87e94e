"""Generate text: choose the model's wheel for each context, walk, and spell the result."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.errors import require_count
from luna_db.model import walk
from luna_db.model.counts import Counts
from luna_db.model.distribution import Distributions
from luna_db.model.draw import Shaping, Wheel, ranked, wheel
from luna_db.model.render import render, render_cycle
from luna_db.model.search import Ints
from luna_db.model.smoothing import Smoother

# How many wheels of sparse rows, and how many cells in wheels of whole distributions, are kept for reuse.
_SPARSE_WHEELS = 100_000
_DENSE_CELLS = 10_000_000
# Up to this many tokens, a whole distribution is as quick to build as a mixture, and quicker to draw from.
_DENSE_WIDTH = 1_000


@dataclass(frozen=True)
class Request:
    prompt: str
    at_start: bool
    length: int
    n: int
    seed: int | None
    greedy: bool
    smoother: Smoother
    shaping: Shaping

    def __post_init__(self) -> None:
        require_count("--length", self.length, 0, 10**9)
        require_count("--n", self.n, 1, 10**9)
        if self.seed is not None:
            require_count("--seed", self.seed, 0, 2**128)


def sample(counts: Counts, request: Request) -> DuckDBPyRelation:
    vocabulary, unit = counts.vocabulary, counts.settings.unit
    typed = vocabulary.tokenize(request.prompt)
    context = vocabulary.ids([None, *typed] if request.at_start or not typed else typed)
    walks = list(_walks(counts, request, tuple(context)))

    spelled = iter(vocabulary.tokens(list(chain.from_iterable(one.ids for one in walks))))
    prompt_tokens = [token for token in typed if token is not None]
    return counts.session.table(
        {"text": "VARCHAR", "stop": "VARCHAR", "cycle": "VARCHAR"},
        [render(unit, list(islice(spelled, len(one.ids))), request.prompt, prompt_tokens) for one in walks],
        ["end" if one.ended else "length" for one in walks],
        [render_cycle(unit, vocabulary.tokens(one.cycle)) if one.cycle else None for one in walks],
    )


def _walks(counts: Counts, request: Request, prompt: walk.Context) -> Iterable[walk.Walk]:
    smoother, shaping, texts, length = request.smoother, request.shaping, request.n, request.length
    order, raw = smoother.order, smoother.name == "none"
    distributions = Distributions(counts, smoother)

    def weights_after(context: walk.Context) -> tuple[Ints, Ints]:
        if not raw:
            return np.arange(counts.width - 1), distributions.dense(context)[:-1]  # all but "unknown"
        # Back off from an unseen context. The empty one always has a row.
        row = next(row for start in range(len(context) + 1) if len((row := counts.row(context[start:])).ids))
        return row.ids, row.counts

    def likeliest_after(context: walk.Context) -> int:
        ids, weights = weights_after(context)
        return int(ids[ranked(ids, weights, 1)[0]])

    def wheel_after(context: walk.Context) -> Wheel:
        return wheel(*shaping.apply(*weights_after(context)))

    if request.greedy:
        return [walk.greedily(likeliest_after, prompt, order, length)] * texts
    seed = secrets.randbits(64) if request.seed is None else request.seed
    if (
        raw
        and shaping.plain
        and walk.fits_in_step(texts, length)
        and counts.worth_loading(order, texts * min(length, 50))
    ):
        return walk.in_step(counts.levels(order), prompt, texts, length, seed)
    if not raw and shaping.plain and smoother.normalised and counts.width > _DENSE_WIDTH:
        return walk.one_by_one(distributions.wheel, prompt, order, texts, length, seed, _SPARSE_WHEELS)
    room = _SPARSE_WHEELS if raw else _DENSE_CELLS // counts.width
    return walk.one_by_one(wheel_after, prompt, order, texts, length, seed, room)
