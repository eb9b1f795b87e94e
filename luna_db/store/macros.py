"""Define the macros in `sql/macros/`: stored in a new file, or temporary on one connection.

Python always runs the temporary copies, so a fix in the package reaches old and read-only files.
"""

import re
from functools import cache

from duckdb import DuckDBPyConnection

from luna_db import bundle
from luna_db.settings import Settings
from luna_db.store.engine import CATALOG
from luna_db.store.statements import header, id_columns, literal, numbered, statement

# Python's `str.isspace`, as the inside of a character class.
_SPACE = r"\pZ\t-\r\x1c-\x1f\x85"


@cache
def _files() -> frozenset[str]:
    """A macro that differs between kinds of corpus has a file for each, as in `_luna_split.word.sql`."""
    return frozenset(path.stem for path in (bundle.SQL / "macros").glob("*.sql"))


@cache
def names() -> frozenset[str]:
    return frozenset(file.split(".")[0] for file in _files())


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


class Macros:
    """The macros that one connection has been given so far."""

    def __init__(self, connection: DuckDBPyConnection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._stored = False
        self._defined: set[str] = set()

    def provide(self, query: str) -> None:
        """Define each macro that the query calls, after those that it calls in turn."""
        for name in re.findall(r'(\w+)"?\s*\(', query.lower()):
            if name in names() and name not in self._defined:
                self._define(name)

    def store_all(self, but: set[str]) -> dict[str, str]:
        """Write the macros into the file, for clients that have no Python. Returns their comments."""
        self._stored = True
        self._defined = set(but)
        self.provide(" ".join(f"{name}()" for name in sorted(names())))
        return {name: header(definition(name, self._settings))[0] for name in sorted(names() - but)}

    def _define(self, name: str) -> None:
        text = definition(name, self._settings)
        self.provide(text.split(f"CREATE MACRO {name}(", 1)[1])
        if self._stored:
            self._connection.execute(text)
            kind = "MACRO TABLE" if " AS TABLE\n" in text else "MACRO"
            self._connection.execute(f"COMMENT ON {kind} {CATALOG}.main.{name} IS {literal(header(text)[0])}")
        else:
            self._connection.execute(text.replace("CREATE MACRO", "CREATE OR REPLACE TEMP MACRO", 1))
        self._defined.add(name)
