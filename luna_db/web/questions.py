"""A table on a page is one call of `Corpus`. The same call gives its rows, its download and its command."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyRelation

from luna_db.corpus import Corpus
from luna_db.display import NUMERIC
from luna_db.errors import LunaError
from luna_db.store.failures import explained

MOST_ROWS = 1_000


@dataclass(frozen=True)
class Question:
    title: str
    method: str
    # What the command takes before its options: a text, several, or none.
    subject: str | list[str] | None = None
    options: dict[str, Any] = field(default_factory=dict)
    # Where a row leads, and the name of the part of the template that draws it.
    link: Callable[[tuple[Any, ...]], str | None] | None = None
    look: str = "grid"
    # Whether it is the same on every visit, and so asked only once.
    lasting: bool = False

    def ask(self, corpus: Corpus, **changes: Any) -> DuckDBPyRelation:
        options = {name: value for name, value in (self.options | changes).items() if value is not None}
        answer: DuckDBPyRelation = getattr(corpus, self.method)(*[self.subject] * (self.subject is not None), **options)
        return answer

    def command(self, database: str) -> str:
        words = [self.subject] if isinstance(self.subject, str) else self.subject or []
        flags = []
        for name, given in self.options.items():
            for value in given if isinstance(given, list) else [given] * (given is not None and given is not False):
                flags += [f"--{name.replace('_', '-')}", *[str(value)] * (value is not True)]
        if any(word.startswith("-") for word in [database, *words]):
            return shlex.join(["luna", self.method, *flags, "--", database, *words])
        return shlex.join(["luna", self.method, database, *words, *flags])


@dataclass
class Table:
    columns: list[str] = field(default_factory=list)
    numeric: list[bool] = field(default_factory=list)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None

    @classmethod
    def of(cls, corpus: Corpus, question: Question, most: int = MOST_ROWS) -> "Table":
        try:
            with explained():
                answer = question.ask(corpus)
                numeric = [bool(NUMERIC.fullmatch(kind.id)) for kind in answer.types]
                # Python has no type for some of DuckDB's values.
                cells = (
                    f"#{place}{'' if is_number else '::VARCHAR'} AS c{place}"
                    for place, is_number in enumerate(numeric, 1)
                )
                rows = answer.limit(most + 1).project(", ".join(cells)).fetchall()
                notes = corpus.hints(answer, rows=len(rows), tips=False)
        except LunaError as error:
            return cls(error=str(error))
        if len(rows) > most:
            notes.append(f"These are the first {most:,} rows. The download has more.")
        return cls(answer.columns, numeric, rows[:most], notes)

    @property
    def bar(self) -> tuple[int, float] | None:
        """The column to draw as bars, and its largest value."""
        for name in ("probability", "similarity", "per_million", "log_likelihood", "count"):
            if name in self.columns and self.numeric[place := self.columns.index(name)]:
                largest = max((row[place] or 0 for row in self.rows), default=0)
                return (place, largest) if 0 < largest < float("inf") and len(self.rows) > 1 else None
        return None
