"""The one form that plain patterns and CQL compile to: a regular expression over tokens."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

from luna_db.errors import LunaError

WORD = "word"
# The most tokens that a query may have once its counted repeats are written out. Each costs a pass.
MOST_TOKENS = 1000


@dataclass(frozen=True)
class Value:
    """An attribute is one of these texts; or, if they are each a `regex`, one covers all of it."""

    attribute: str
    texts: tuple[str, ...]
    regex: bool = False
    any_case: bool = False


@dataclass(frozen=True)
class Not:
    test: Test


@dataclass(frozen=True)
class All:
    tests: tuple[Test, ...] = ()


@dataclass(frozen=True)
class Some:
    tests: tuple[Test, ...]


@dataclass(frozen=True)
class Sequence:
    parts: tuple[Query, ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple[Query, ...]


@dataclass(frozen=True)
class Repeat:
    part: Query
    least: int
    most: int | None


# A test is a query for one token.
Test = Value | Not | All | Some
Query = Test | Sequence | Choice | Repeat
ANY, NOTHING = All(), Some(())


def sequence(parts: list[Query]) -> Query:
    return parts[0] if len(parts) == 1 else Sequence(tuple(parts)) if parts else NOTHING


def choice(parts: list[Query]) -> Query:
    tests = [part for part in parts if isinstance(part, Test)]
    options = [*([some(tests)] if tests else []), *(part for part in parts if not isinstance(part, Test))]
    return options[0] if len(options) == 1 else Choice(tuple(options))


def some(tests: list[Test]) -> Test:
    """Plain texts of one attribute become one test, so a long list of words costs no more than one."""
    listed: dict[tuple[str, bool], list[str]] = {}
    others: list[Test] = []
    for test in tests:
        if isinstance(test, Value) and not test.regex:
            listed.setdefault((test.attribute, test.any_case), []).extend(test.texts)
        else:
            others.append(test)
    others += (Value(attribute, tuple(texts), any_case=any_case) for (attribute, any_case), texts in listed.items())
    return others[0] if len(others) == 1 else Some(tuple(others))


def longest(query: Query) -> float:
    """How many tokens a match can have."""
    match query:
        case Sequence(parts):
            return sum(map(longest, parts))
        case Choice(parts):
            return max(map(longest, parts))
        case Repeat(part, _, most):
            return inf if most is None else most and most * longest(part)
    return 1


def values(query: Query) -> list[Value]:
    match query:
        case Value():
            return [query]
        case Not(part) | Repeat(part):
            return values(part)
        case All(parts) | Some(parts) | Sequence(parts) | Choice(parts):
            return [value for part in parts for value in values(part)]


def bounded(query: Query) -> Query:
    if _size(query) > MOST_TOKENS:
        raise LunaError(
            f"the query has more than {MOST_TOKENS:,} tokens once its repeats are written out. "
            "Shorten it, or use * or + for a large count."
        )
    return query


def _size(query: Query) -> int:
    match query:
        case Sequence(parts) | Choice(parts):
            return sum(map(_size, parts))
        case Repeat(part, least, most):
            return _size(part) * (least + 1 if most is None else max(most, 1))
    return max(len(values(query)), 1)
