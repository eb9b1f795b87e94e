"""Define the macros of `sql/macros/` and `sql/internal/`: stored in a new file, or temporary on one connection.

Python always runs the temporary copies, so a fix in the package reaches old and read-only files. They have
private names, so that they neither hide a macro that the user made nor are changed by one.
"""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from graphlib import TopologicalSorter
from itertools import count

from duckdb import DuckDBPyConnection

from luna_db import bundle
from luna_db.rule import SPACE, Rule
from luna_db.settings import Settings
from luna_db.store.engine import CATALOG
from luna_db.store.statements import header, id_columns, identifier, literal, numbered, statement

_OWN = "_luna_own_"
_functions = count()


@cache
def _files() -> dict[str, str]:
    """A macro that differs between kinds of corpus has a file for each, as in `_luna_split.bytes.sql`."""
    return {
        path.stem: f"{folder}/{path.stem}"
        for folder in ("macros", "internal")
        for path in (bundle.SQL / folder).glob("*.sql")
    }


@cache
def names() -> frozenset[str]:
    return frozenset(file.split(".")[0] for file in _files())


def definition(name: str, settings: Settings) -> str:
    kinds = {"bytes": settings.rule.in_bytes, "subwords": settings.rule.subwords, "lossy": settings.lossy}
    file = next((f"{name}.{kind}" for kind, holds in kinds.items() if holds and f"{name}.{kind}" in _files()), name)
    return statement(_files()[file], **_blanks(settings))


@cache
def _blanks(settings: Settings) -> dict[str, object]:
    return _rule_blanks(settings.rule, settings.lowercase) | {
        "order": settings.order,
        "answered": settings.answered_order,
        "least_known": settings.min_count if settings.lossy else 1,
        "least_pair": max(settings.min_count if settings.lossy else 1, 2),
        "bigrams_serve": f"(reach = 1 AND condition IS NULL AND {settings.answered_order > 1})",
        "by_letters": f"(as_substring OR (ignore_case AND {settings.rule.in_bytes}))",
        "first_ids": id_columns(settings.answered_order),
        "after_first": numbered("w#", range(2, settings.answered_order + 2)),
        "context_ids": numbered("coalesce(max(id) FILTER (place = #), -2) AS c#", settings.orders),
        "spelled": spelled_text(settings),
        "attributes": f", {list(settings.attributes)} AS attributes" * bool(settings.attributes),
        "ngram_part": literal(
            "[^ ]+" if settings.rule.wordlike else r"(?s)\\x[0-9A-F]{2}|." if settings.rule.in_bytes else "(?s)."
        ),
        "context_columns": numbered("c#", settings.orders),
    }


def spelled_text(settings: Settings) -> str:
    """SQL for the text that a document's tokens can be found in. If given ones do not spell it, they stand for it."""
    if settings.tokens is None:
        return "text"
    joined = f"array_to_string({identifier(settings.tokens)}, ' ')"
    bare = (f"regexp_replace({text}, '[{SPACE}]+', '', 'g')" for text in ("text", joined))
    return f"CASE WHEN {' = '.join(bare)} THEN text ELSE {joined} END"


def _rule_blanks(rule: Rule, lowercase: bool) -> dict[str, object]:
    """The steps of a rule, mostly as calls that are chained onto a text."""

    def replaced(pairs: Iterable[tuple[str, str]]) -> str:
        return "".join(f".replace({literal(old)}, {literal(new)})" for old, new in pairs)

    def substituted(pattern: str, new: str) -> str:
        return f".regexp_replace({literal(pattern)}, '{new}', 'g')" * bool(pattern)

    lower = replaced(rule.capitals) + ".lower()"
    # A subword tokeniser marks the space before a word with one of these.
    marks = "Ġ▁"
    elided = "token" + substituted(rule.elision, r"\1 \2")
    return {
        "space": SPACE,
        "lower": lower,
        "fold": lower * lowercase,
        "lower_token": f".replace('Ġ', ' '){lower}.replace(' ', 'Ġ')" if rule.subwords else lower,
        "letters": substituted(f"[{rule.dropped}]" * bool(rule.dropped), "") + replaced(rule.letters),
        "whole": f"regexp_full_match(plain, {literal(rule.whole)})" if rule.whole else "false",
        "alone": substituted(rule.alone, r" \0 "),
        "pattern": literal(rule.pattern),
        "elision": f".list_transform(lambda token: {elided}.string_split(' ')).flatten()" * bool(rule.elision),
        "in_bytes": str(rule.in_bytes).lower(),
        "placeless": literal(f"[{SPACE}{rule.placeless}]" if rule.spaced else "^$"),
        "clinging": literal(r"^[\x{FE00}-\x{FE0F}\x{E0020}-\x{E01EF}]*" * bool(rule.placeless)),
        "between": rule.between,
        "unmarked": f".ltrim('{marks}')" * bool(rule.subwords),
        "words": "regexp_extract_all(listing, '\\S+')" if rule.subwords else "_luna_split(listing)",
    }


@cache
def _call() -> re.Pattern[str]:
    """A call of a macro, in group 1, or else a comment or something in quotes."""
    return re.compile(rf"""--.*|'[^']*'|"[^"]*"|\b({"|".join(sorted(names()))})\(""")


def _privately(text: str) -> str:
    return _call().sub(lambda found: _OWN + found[0] if found[1] else found[0], text)


def _called(query: str) -> list[str]:
    return [name for name in re.findall(r'(\w+)"?\s*\(', query.lower()) if name.removeprefix(_OWN) in names()]


class Macros:
    """The temporary macros that one connection has been given so far."""

    def __init__(self, connection: DuckDBPyConnection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._defined: set[str] = set()

    def provide(self, query: str) -> str:
        """Define what a query of the package calls, and return the query to run."""
        query = _privately(query)
        for name in _called(query):
            if name.startswith(_OWN):
                self._define(name)
        return query

    def provide_for_user(self, query: str) -> None:
        """Define what a user's query calls, under the usual names, unless the user has macros of those names."""
        for name in re.findall(r'\b(?:macro|function)\s[\w\s."]*?(\w+)"?\s*\(', query.lower()):
            if name in names():
                self._theirs.add(name)
                if name in self._defined:
                    self._defined.remove(name)
                    self._connection.execute(f"DROP {_kind(definition(name, self._settings))} temp.{name}")
        for name in _called(query):
            if name not in self._theirs:
                self._define(name)

    @cached_property
    def _theirs(self) -> set[str]:
        [(catalog,)] = self._connection.execute("SELECT current_database()").fetchall()
        made = self._connection.execute(statement("build/definitions", catalog=identifier(catalog)), [catalog])
        return {name for kind, name, ours in made.fetchall() if kind != "VIEW" and not ours}

    @cached_property
    def _subword_function(self) -> str:
        """Python lends its tokeniser to SQL. An engine's connections share their functions, so each has a name."""
        model, name = self._settings.rule.model, f"_luna_subwords_{next(_functions)}"

        def split(plain: str) -> list[str]:
            return list(map(model.id_to_token, model.encode(plain, add_special_tokens=False).ids))

        self._connection.create_function(name, split)
        return name

    def _define(self, name: str) -> None:
        if name not in self._defined:
            body = self.provide(_body(name.removeprefix(_OWN), self._settings))
            if name.endswith("_luna_split") and self._settings.rule.subwords:
                body = f"plain) AS {self._subword_function}(plain)"
            self._connection.execute(f"CREATE OR REPLACE TEMP MACRO {name}({body}")
            self._defined.add(name)


def store(connection: DuckDBPyConnection, settings: Settings, but: set[str]) -> dict[str, str]:
    """Write the macros into the file, for clients that have no Python. Returns their comments."""
    comments = {}
    calls = {name: _called(_body(name, settings)) for name in sorted(names())}
    for name in TopologicalSorter(calls).static_order():
        if name not in but:
            connection.execute(text := definition(name, settings))
            comments[name] = header(text)[0]
            connection.execute(f"COMMENT ON {_kind(text)} {CATALOG}.main.{name} IS {literal(comments[name])}")
    return comments


def _body(name: str, settings: Settings) -> str:
    return definition(name, settings).split(f"CREATE MACRO {name}(", 1)[1]


def _kind(text: str) -> str:
    return "MACRO TABLE" if " AS TABLE\n" in text else "MACRO"
