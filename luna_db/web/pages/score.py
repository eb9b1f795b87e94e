"""Sentences with each token coloured by its surprise, under one model or two, and what the corpus holds of them."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from luna_db.errors import LunaError
from luna_db.web.pages.page import Page
from luna_db.web.questions import Question, Table
from luna_db.web.visit import Visit

_MOST_TEXTS, _MOST_TOKENS = 20, 1_000
# The bits of surprise that one shade stands for.
_SHADE = 2.5


@dataclass(frozen=True)
class Token:
    text: str
    probability: float
    # The n-gram that it was judged by, with that one's count and its context's.
    ngram: str | None
    count: int | None
    context_count: int | None

    @property
    def bits(self) -> float:
        return -math.log2(self.probability) if self.probability else math.inf

    @property
    def shade(self) -> int:
        return int(min(self.bits / _SHADE, 7))


class Score(Page):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.texts = list(dict.fromkeys(filter(None, map(str.strip, visit.text("text").split("\n")))))
        self.models = self.facts.language_models
        self.others = {"": "No second model"} | self.models
        self.model, self.other = visit.choice("model", self.models, "kneser-ney"), visit.choice("other", self.others)
        self.order = visit.count("order", self.settings.order, 1, self.settings.order)
        self.chosen = dict(zip("ab", dict.fromkeys(filter(None, [self.model, self.other])), strict=False))
        if (
            len(self.texts) > _MOST_TEXTS
            or sum(map(len, self.corpus.vocabulary.tokenize_all(self.texts))) > _MOST_TOKENS
        ):
            raise LunaError(
                f"This page takes {_MOST_TEXTS} lines and {_MOST_TOKENS:,} tokens. Paste less, or use luna score."
            )
        for letter, model in self.chosen.items() if self.texts else ():
            counted = model not in self.facts.trained and model != "infinigram"
            options = {"model": model, "order": self.order if counted else None}
            self.questions[f"scores-{letter}"] = Question(self.models[model], "score", self.texts, options)
            title = f"The counts behind each token: {self.models[model]}"
            self.questions[f"tokens-{letter}"] = Question(title, "score", self.texts, options | {"explain": True})

    def tokens(self, table: Table) -> dict[str, list[Token]]:
        return {
            text: [Token(token, probability, *figures) for _, _, token, *figures, _, probability in rows]
            for text, rows in groupby(table.rows, key=lambda row: row[0])
        }

    def passages(self, text: str) -> list[tuple[str, int, str | None]]:
        """The text in pieces. One that the corpus holds has its count, and a link to a document."""
        found: list[tuple[Any, ...]] = self.corpus.passages(text).fetchall() if self.facts.has_text else []
        return [
            (
                piece,
                count,
                doc_id and self.visit.search(piece).replace("./search?", f"./document?id={doc_id}&") + "#here",
            )
            for piece, count, doc_id in found
        ]
