"""The row for a context: extend the text by a click, by a draw or greedily. And the bigram table."""

import random
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from luna_db.web.pages.page import Page
from luna_db.web.questions import Question, Table
from luna_db.web.visit import Visit

_BARS, _MAPPED, _GREEDY_TOKENS = 15, 12, 60
_NO_TOKEN = ("⟨unknown⟩", "⟨rare⟩")


@dataclass(frozen=True)
class Draw:
    number: float
    token: str | None
    # The drawn token's stretch of the scale from 0 to 1.
    low: float
    high: float


class NextToken(Page):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.text, self.models = visit.text("text"), self.facts.language_models
        self.model = visit.choice("model", self.models)
        self.order = visit.count("order", min(self.settings.order, 3), 1, self.settings.order)
        self.temperature = visit.number("temperature", 1, 0.05, 5)
        self.counted = self.model not in self.facts.trained and self.model != "infinigram"
        model = {"model": None if self.model == "none" else self.model, "order": self.order if self.counted else None}
        row = {**model, "temperature": self.temperature if self.temperature != 1 else None, "top": _BARS}
        greedy = {**model, "prompt": self.text or None, "greedy": True, "length": _GREEDY_TOKENS}
        self.questions = {
            "row": Question("What comes next", "next", self.text, row, look="row"),
            "greedy": Question("Always the likeliest", "sample", None, greedy, look="greedy"),
        }
        if self.settings.order > 1:
            self.questions["bigrams"] = Question("The bigram table", "sql", _BIGRAMS, look="heat", lasting=True)

    def extended(self, tokens: list[str | None], **changes: object) -> list[str | None]:
        """For each token, a link to the text with that after it, if it can be typed there."""
        vocabulary = self.corpus.vocabulary
        [before] = vocabulary.tokenize_all([self.text])
        texts = [
            vocabulary.tokenizer.join([token], self.text, before) if token and token not in _NO_TOKEN else ""
            for token in tokens
        ]
        return [
            self.visit.changed(**{"text": text, "draw": None, "greedy": None} | changes)
            if again[-1:] == [token]
            else None
            for token, text, again in zip(tokens, texts, vocabulary.tokenize_all(texts), strict=True)
        ]

    @property
    def draws(self) -> int:
        return self.visit.count("draw", 0, 0, 10**9)

    def draw(self, row: Table) -> Draw | None:
        """The number depends on the address alone, so Back shows the same draw."""
        if not (self.draws and row.rows):
            return None
        number = random.Random(f"{self.draws} {self.text}").random()
        rows, top = row.rows, _BARS
        while sum(one[2] for one in rows) <= number and len(rows) == top:
            rows = self.questions["row"].ask(self.corpus, top=(top := top * 30)).fetchall()
        for (token, _, probability), reached in zip(rows, accumulate(one[2] for one in rows), strict=True):
            if reached > number:
                return Draw(number, token, reached - probability, reached)
        return None

    def heat(self, table: Table) -> list[tuple[str, list[tuple[str, float, int, str]]]]:
        """For each token, each next one with its probability, a shade from 0 to 9 and a link."""
        rows: dict[str, list[Any]] = {}
        for first, second, _, probability in table.rows:
            text = self.corpus.vocabulary.tokenizer.join([first, second])
            link = self.visit.changed(text=text, draw=None, greedy=None)
            rows.setdefault(first, []).append((second, probability, min(int(10 * probability**0.4 + 0.9), 9), link))
        return list(rows.items())


_BIGRAMS = f"""\
WITH common AS (SELECT token, count FROM vocabulary ORDER BY count DESC, token LIMIT {_MAPPED}), \
cells AS (FROM bigrams WHERE w1 IN (SELECT token FROM common) AND w2 IN (SELECT token FROM common)) \
SELECT a.token AS w1, b.token AS w2, coalesce(cells.count, 0) AS count, \
coalesce(cells.count, 0) / a.count AS probability \
FROM common a CROSS JOIN common b LEFT JOIN cells ON cells.w1 = a.token AND cells.w2 = b.token \
ORDER BY a.count DESC, a.token, b.count DESC, b.token"""
