"""Define the macros in `sql/macros/`: stored in a new file, or temporary on one connection.

Python always runs the temporary copies, so a fix in the package reaches old and read-only files. They have
private names, so that they neither hide a macro that the user made nor are changed by one.
"""

import re
from functools import cache, cached_property
from graphlib import TopologicalSorter

from duckdb import DuckDBPyConnection

from luna_db import bundle
from luna_db.settings import Settings
from luna_db.store.engine import CATALOG
from luna_db.store.statements import header, id_columns, identifier, literal, numbered, statement

# Python's `str.isspace`, as the inside of a character class.
_SPACE = r"\pZ\t-\r\x1c-\x1f\x85"
_OWN = "_luna_own_"


@cache
def _files() -> frozenset[str]:
    """A macro that differs between kinds of corpus has a file for each, as in `_luna_split.word.sql`."""
    return frozenset(path.stem for path in (bundle.SQL / "macros").glob("*.sql"))


@cache
def names() -> frozenset[str]:
    return frozenset(file.split(".")[0] for file in _files())


@cache
def definition(name: str, settings: Settings) -> str:
    kinds = [settings.unit, "spaced" if settings.spaced else "unspaced", *["lossy"] * settings.lossy]
    file = next((f"{name}.{kind}" for kind in kinds if f"{name}.{kind}" in _files()), name)
    return statement(
        f"macros/{file}",
        order=settings.order,
        answered=settings.answered_order,
        least_known=settings.min_count if settings.lossy else 1,
        least_pair=max(settings.min_count if settings.lossy else 1, 2),
        holdout=float(settings.holdout),
        fold="lower" if settings.lowercase else "",
        straight="_luna_straight" if settings.unit == "word" else "",
        space=_SPACE,
        spaced=str(settings.spaced).lower(),
        far_followers="_luna_traced_followers" if settings.spaced else "_luna_read_followers",
        seed_widths=[1, 2, 3, 4, 8] if settings.spaced else [1, 2, 3, 4, 8, 16, 32],
        between_tokens="' '" if settings.spaced else "''",
        first_ids=id_columns(settings.answered_order),
        after_first=numbered("w#", range(2, settings.answered_order + 2)),
        context_ids=numbered("coalesce(max(id) FILTER (place = #), -2) AS c#", settings.orders),
        context_columns=numbered("c#", settings.orders),
    )


@cache
def _public_call() -> re.Pattern[str]:
    """A call of a public macro, in group 1, or else a comment or something in quotes."""
    public = "|".join(sorted(name for name in names() if not name.startswith("_")))
    return re.compile(rf"""--.*|'[^']*'|"[^"]*"|\b({public})\(""")


def _privately(text: str) -> str:
    return _public_call().sub(lambda found: _OWN + found[0] if found[1] else found[0], text)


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
            self._define(name)
        return query

    def provide_for_user(self, query: str) -> None:
        """Define what a user's query calls, under the usual names, unless the user has macros of those names."""
        for name in re.findall(r'\b(?:macro|function)\s[\w\s."]*?(\w+)"?\s*\(', query.lower()):
            if name in names() and not name.startswith("_"):
                self._theirs.add(name)
                if name in self._defined:
                    self._defined.remove(name)
                    self._connection.execute(f"DROP {_kind(definition(name, self._settings))} temp.{name}")
        for name in _called(query):
            if name.startswith("_") or name not in self._theirs:
                self._define(name)

    @cached_property
    def _theirs(self) -> set[str]:
        [(catalog,)] = self._connection.execute("SELECT current_database()").fetchall()
        made = self._connection.execute(statement("build/definitions", catalog=identifier(catalog)), [catalog])
        return {name for kind, name, ours in made.fetchall() if kind != "VIEW" and not ours}

    def _define(self, name: str) -> None:
        if name not in self._defined:
            body = self.provide(_body(name.removeprefix(_OWN), self._settings))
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
