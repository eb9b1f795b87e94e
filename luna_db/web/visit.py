"""One request: the state that its address holds, and links to other states."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from luna_db.corpus import Corpus
from luna_db.errors import LunaError
from luna_db.store.statements import identifier, literal
from luna_db.web.facts import Facts

# A filter is in the address as one of these, a dot and the column's name.
_TESTS = {
    "is": "{}::VARCHAR = {}",
    "from": "{} >= {}",
    "to": "{} <= {}",
    "has": "contains(lower({}::VARCHAR), lower({}))",
}


@dataclass
class Visit:
    page: str
    state: dict[str, str]
    facts: Facts

    @property
    def corpus(self) -> Corpus:
        return self.facts.corpus

    def text(self, key: str) -> str:
        return self.state.get(key, "").replace("\r\n", "\n")

    def flag(self, key: str) -> bool:
        return key in self.state

    def number(self, key: str, usual: float, least: float, most: float) -> float:
        try:
            value = float(self.state.get(key, usual))
        except ValueError:
            value = least - 1
        if not least <= value <= most:
            raise LunaError(f"{key} must be a number from {least:,} to {most:,}. Go back, and change it.")
        return value

    def count(self, key: str, usual: int, least: int, most: int) -> int:
        return int(self.number(key, usual, least, most))

    def choice(self, key: str, choices: dict[str, str], usual: str | None = None) -> str:
        """By default, the first."""
        value = self.state.get(key, next(iter(choices), "") if usual is None else usual)
        if key in self.state and value not in choices:
            raise LunaError(f"This file has no such {key}. Go back, and choose one of: {', '.join(choices.values())}.")
        return value

    @cached_property
    def filters(self) -> dict[str, str]:
        return {key: value for key, value in self.state.items() if "." in key and key.partition(".")[0] in _TESTS}

    @cached_property
    def where(self) -> str | None:
        """The filters as a condition. A page's text is only ever a quoted value in it."""
        tests = []
        for key, value in self.filters.items():
            test, _, name = key.partition(".")
            if name not in self.facts.columns or "\0" in value:
                raise LunaError("A filter does not fit this file's columns. Start again from a page above.")
            tests.append(_TESTS[test].format(identifier(name), literal(value)))
        return " AND ".join(tests) or None

    def link(self, page: str, /, **state: object) -> str:
        query = urlencode(
            {key: value for key, value in state.items() if value not in (None, "") and value is not False}
        )
        return f"./{page}{'?' * bool(query)}{query}"

    def changed(self, /, **changes: object) -> str:
        return self.link(self.page, **self.state | changes)

    def search(self, /, *tokens: str, **state: object) -> str:
        """A link to the lines of some phrases, as they stand, in the filtered documents."""
        signs = str.maketrans({sign: f"\\{sign}" for sign in "*|,"})
        query = ", ".join(token.translate(signs) for token in tokens)
        return self.link("search", q=query, mode="pattern" * query.startswith(("[", '"', "(")), **self.filters | state)
