"""Lists of n-grams, the keywords of a part, and similar words."""

from typing import Any

from luna_db.web.pages.page import Page
from luna_db.web.questions import Question
from luna_db.web.visit import Visit

_VIEWS = {"ngrams": "N-grams", "keywords": "Keywords", "similar": "Similar words"}
_ROWS = 50


class Words(Page):
    views = _VIEWS

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.view, self.order = visit.choice("view", _VIEWS), visit.count("order", 1, 1, 10)
        self.attributes = {"": "Words"} | {name: name for name in self.settings.attributes}
        self.attribute = visit.choice("attribute", self.attributes)
        listing = {
            "order": self.order,
            "attribute": self.attribute or None,
            "where": visit.where,
            "ignore_case": visit.flag("any_case"),
            "no_punctuation": visit.flag("no_punctuation"),
            "top": _ROWS,
        }
        if self.view == "ngrams":
            self.questions["list"] = Question("The commonest", "top", None, listing, self._lines)
        elif self.view == "keywords" and visit.where:
            self.questions["list"] = Question("Typical of these documents", "keywords", None, listing, self._lines)
        elif self.view == "similar" and (word := visit.text("word").strip()):
            model = visit.choice("model", self.facts.vector_models) or None
            options = {"model": model, "min_count": visit.count("min_count", 1, 1, 10**9), "top": 25}
            self.questions["list"] = Question(
                "Used alike", "similar", word, options, lambda row: visit.changed(word=row[0])
            )

    def _lines(self, row: tuple[Any, ...]) -> str | None:
        any_case = self.visit.flag("any_case") and 1
        if not self.attribute:
            return None if self.settings.rule.subwords else self.visit.search(row[0], any_case=any_case)
        values = (
            "".join(sign if sign.isalnum() or not sign.isascii() else f"\\{sign}" for sign in value)
            for value in row[0].split(" ")
        )
        query = " ".join(f'[{self.attribute}="{value}"]' for value in values).replace("\\_", "_")
        return self.visit.link("search", q=query, any_case=any_case, **self.visit.filters)
