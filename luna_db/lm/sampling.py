"""Generate text: choose a wheel for each of a model's states, walk, and spell the result."""

import secrets
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from luna_db.arrays import Ints
from luna_db.errors import require_count
from luna_db.lm import walk
from luna_db.lm.draw import Shaping, Wheel, ranked, wheel
from luna_db.lm.model import Drawing, LanguageModel, Row, Walk, pace_of
from luna_db.settings import UNKNOWN
from luna_db.tokens.tokenizer import Tokenizer

COLUMNS = {"text": "VARCHAR", "stop": "VARCHAR", "cycle": "VARCHAR"}


@dataclass(frozen=True)
class Request:
    prompt: str
    at_start: bool
    length: int
    n: int
    seed: int | None
    greedy: bool
    shaping: Shaping

    def __post_init__(self) -> None:
        require_count("--length", self.length, 0, 10**9)
        require_count("--n", self.n, 1, 10**9)
        if self.seed is not None:
            require_count("--seed", self.seed, 0, 2**128)


def sample(model: LanguageModel, request: Request) -> list[list[Any]]:
    vocabulary, tokenizer = model.vocabulary, model.vocabulary.tokenizer
    typed = vocabulary.tokenize(request.prompt)
    context = vocabulary.ids([None, *typed] if request.at_start or not typed else typed)
    walks = list(_walks(model, request, model.start(context)))

    spelled = iter(vocabulary.tokens(list(chain.from_iterable(one.ids for one in walks))))
    prompt_tokens = [token for token in typed if token is not None]
    return [
        [tokenizer.join(list(islice(spelled, len(one.ids))), request.prompt, prompt_tokens) for one in walks],
        ["end" if one.ended else "length" for one in walks],
        [_period(tokenizer, vocabulary.tokens(one.cycle)) if one.cycle else None for one in walks],
    ]


def _period(tokenizer: Tokenizer, tokens: list[str]) -> str:
    """One period of a loop, turned if need be so that it does not start inside a character."""
    turns = [tokenizer.join(tokens[start:] + tokens[:start]) for start in range(min(len(tokens), 4))]
    return next((text for text in turns if not text.startswith("\ufffd")), turns[0])


def _walks(model: LanguageModel, request: Request, start: Hashable) -> Iterable[Walk]:
    shaping, texts, length = request.shaping, request.n, request.length
    quicker = model if shaping.plain and isinstance(model, Drawing) else None

    def likeliest_at(state: Hashable) -> int:
        ids, weights = _known(model.distribution(state))
        return int(ids[ranked(ids, weights, 1)[0]])

    def wheel_at(state: Hashable) -> tuple[Wheel, int]:
        if quicker and (spin := quicker.wheel(state)):
            return spin, 0
        ids, weights = shaping.apply(*_known(model.distribution(state)))
        return wheel(ids, weights), len(ids)

    if request.greedy:
        return [walk.greedily(model, likeliest_at, start, length)] * texts
    seed = secrets.randbits(64) if request.seed is None else request.seed
    if lanes := pace_of(model).lanes:
        return walk.side_by_side(
            model, lambda row: wheel(*shaping.apply(*_known(row))), start, texts, length, seed, lanes
        )
    together = quicker.walks(start, texts, length, seed) if quicker else None
    return together or walk.one_by_one(model, wheel_at, start, texts, length, seed)


def _known(row: Row) -> tuple[Ints, Ints]:
    known = slice(len(row.ids) - (row.ids[-1] == UNKNOWN))
    return row.ids[known], row.weights[known]
