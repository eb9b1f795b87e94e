"""Generate text: choose the model's wheel for each context, walk, and spell the result."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from duckdb import DuckDBPyRelation

from luna_db.errors import require_count
from luna_db.model import walk
from luna_db.model.counts import Counts
from luna_db.model.draw import Wheel, fixed, wheel
from luna_db.model.lookup import ranked
from luna_db.model.render import render, render_cycle


@dataclass(frozen=True)
class Request:
    prompt: str
    at_start: bool
    length: int
    n: int
    seed: int | None
    order: int
    greedy: bool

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
    order, texts, length = request.order, request.n, request.length

    def wheel_after(context: walk.Context) -> Wheel:
        # Back off from an unseen context. The empty one always has a row.
        row = next(row for start in range(len(context) + 1) if len((row := counts.row(context[start:])).ids))
        if request.greedy:
            return fixed(int(row.ids[ranked(row.ids, row.counts, 1)[0]]))
        return wheel(row.ids, row.counts)

    if request.greedy:
        return [walk.greedily(wheel_after, prompt, order, length)] * texts
    seed = secrets.randbits(64) if request.seed is None else request.seed
    if walk.fits_in_step(texts, length) and counts.worth_loading(order, texts * min(length, 50)):
        return walk.in_step(counts.levels(order), prompt, texts, length, seed)
    return walk.one_by_one(wheel_after, prompt, order, texts, length, seed)
