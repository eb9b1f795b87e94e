r"""Read a plain pattern: * is a token or part of one, and | gives alternatives. \* and \| are the signs themselves.

The macro `_luna_fitting` is the plain definition, where each alternative is one token.
"""

import re

from luna_db.errors import LunaError
from luna_db.index import query as form
from luna_db.index.query import ANY, WORD, Query, Value
from luna_db.store.session import Session

_BAR = r"(?<!\\)\|"


def has_alternatives(pattern: str) -> bool:
    return pattern.strip() != "|" and re.search(_BAR, pattern) is not None


def literal(pattern: str) -> str | None:
    """The phrase, if that is all that it is."""
    return None if "*" in pattern or has_alternatives(pattern) else pattern.replace(r"\|", "|")


def pattern_length(session: Session, pattern: str) -> int:
    """In tokens, by the first alternatives."""
    _require_stars(session, pattern)
    return int(session.value("SELECT _luna_pattern_length(?)", [pattern]) or 0)


def parse(session: Session, pattern: str, *, ignore_case: bool) -> Query:
    """A bar between spaces parts whole phrases. Any other parts a word, which keeps the spaces before it."""
    _require_stars(session, pattern)
    phrases = [_words(phrase) for phrase in re.split(r"(?<=\S)\s+\|\s+(?=\S)", pattern)]
    spelled = list(dict.fromkeys(one for phrase in phrases for word in phrase for one in word))
    # Each is split with one letter for its stars, then with another. Where the two differ, there was a star.
    query = "SELECT _luna_starred(one, $2, 'a'), _luna_starred(one, $2, 'b') FROM unnest($1::VARCHAR[]) AS typed(one)"
    tests = {
        one: [_test(*twice, ignore_case) for twice in zip(ones or (), others or (), strict=True)]
        for one, (ones, others) in zip(spelled, session.rows(query, [spelled, ignore_case]), strict=True)
    }

    def parts(word: list[str]) -> list[Query]:
        return [form.choice([form.sequence(tests[one]) for one in word])] if word[1:] else tests[word[0]]

    return form.bounded(form.choice([form.sequence([part for word in one for part in parts(word)]) for one in phrases]))


def _words(phrase: str) -> list[list[str]]:
    """Each word's alternatives. The stretches that have none stay whole."""
    if not has_alternatives(phrase):
        return [[phrase.replace(r"\|", "|")]]
    words = []
    for spaces, word in re.findall(r"(?=[\s\S])(\s*)(\S*)", phrase):
        if "" in (alternatives := re.split(_BAR, word)) and word:
            raise LunaError(rf'"{word[:60]}" has an empty alternative. Write go|goes|went, or \| for a bar.')
        words.append([spaces + one.replace(r"\|", "|") for one in alternatives])
    return words


def _test(one: str, other: str, any_case: bool) -> Query:
    if one == other:
        return Value(WORD, (one,), any_case=any_case)
    regex = "".join(rf"\x{{{ord(a):X}}}" if a == b else ".*" for a, b in zip(one, other, strict=True))
    return Value(WORD, (regex,), regex=True, any_case=any_case) if regex.replace(".*", "") else ANY


def _require_stars(session: Session, pattern: str) -> None:
    if session.settings.rule.subwords and "*" in pattern.replace(r"\*", ""):
        raise LunaError("a * cannot stand for a subword, whose edges depend on its neighbours. Query the views in SQL.")
