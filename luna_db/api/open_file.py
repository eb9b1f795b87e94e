"""What every question needs: the open file, and its ways of being asked."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, runtime_checkable
from weakref import WeakKeyDictionary, WeakSet

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from luna_db.api.arguments import PathLike, listed, reader
from luna_db.errors import LunaError, require_text
from luna_db.index.query import WORD
from luna_db.ingest.options import ReadOptions
from luna_db.lm.ngram.counts import Counts
from luna_db.settings import Settings
from luna_db.store.conditions import expression, select
from luna_db.store.database import Database
from luna_db.store.engine import Resources
from luna_db.store.outputs import check_output
from luna_db.store.workspace import user_path

if TYPE_CHECKING:
    from luna_db.ingest.documents import Account

P = ParamSpec("P")
T = TypeVar("T")
# How many loaded models an open file keeps for later questions.
_KEPT = 6


@dataclass(frozen=True)
class Answered:
    """What a hint is worded from."""

    opened: OpenFile
    answer: DuckDBPyRelation
    rows: int
    tips: bool


@runtime_checkable
class HasFile(Protocol):
    """Another `Corpus`."""

    _opened: OpenFile


class OpenFile:
    """Given a path in place of an open database, it opens the file when first asked, and again if it is replaced."""

    def __init__(self, source: Database | Path, resources: Resources) -> None:
        self.resources = resources
        self.path = source.path if isinstance(source, Database) else source.absolute()
        self.advice: WeakKeyDictionary[DuckDBPyRelation, Callable[[Answered], Iterable[str]]] = WeakKeyDictionary()
        # What became of each input of the last method that read some.
        self.accounts: list[Account] = []
        # Models that were slow to load, the latest last.
        self.loaded_models: dict[object, Any] = {}
        self._open = source if isinstance(source, Database) else None
        self._counts: Counts | None = None
        # Connections to files that have since been replaced. Each lasts while a relation still reads it.
        self._superseded: WeakSet[DuckDBPyConnection] = WeakSet()
        self._closed = False

    @property
    def database(self) -> Database:
        if self._closed:
            raise LunaError("this corpus is closed. Open it again with Corpus.open.")
        if self.path and (self._open is None or self._open.replaced()):
            self._let_go()
            self._open = Database.open(self.path, self.resources)
        assert self._open is not None
        return self._open

    @property
    def settings(self) -> Settings:
        return self.database.settings

    @property
    def counts(self) -> Counts:
        database = self.database
        self._counts = self._counts or Counts(database)
        return self._counts

    def require_unguarded(self) -> None:
        if self.resources.guarded:
            raise LunaError("this corpus was opened as guarded, so it cannot be changed. Open it without that.")

    def for_writing(self) -> Database:
        """DuckDB lets a process write to a path only if nothing else in it reads there."""
        self.require_unguarded()
        database, self._counts = self.database, None
        self.advice.clear()
        self.loaded_models.clear()
        self._close_superseded()
        return database

    def for_replacing(self) -> Path:
        self.require_unguarded()
        if (path := self.database.path) is None:
            raise LunaError("a corpus in memory cannot be changed. Build it with a path.")
        self._let_go()
        return path

    def close(self) -> None:
        self._closed = True
        if self._open is not None:
            self._open.close()
        self._let_go()
        self._close_superseded()

    def _let_go(self) -> None:
        if self._open is not None:
            self._superseded.add(self._open.connection)
        self._open = self._counts = None
        self.advice.clear()
        self.loaded_models.clear()

    def _close_superseded(self) -> None:
        while self._superseded:
            self._superseded.pop().close()

    def check_output(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Refuse a path at which writing would destroy a database, a source of this corpus, or one of `inputs`."""
        check_output(self.database, user_path(path), map(Path, inputs))

    def advised(
        self,
        answer: DuckDBPyRelation,
        hints: Callable[Concatenate[Answered, P], Iterable[str]],
        *values: P.args,
        **named: P.kwargs,
    ) -> DuckDBPyRelation:
        """Remember how to word an answer's hints. That costs queries, so it waits until they are asked for."""
        self.advice[answer] = lambda got: hints(got, *values, **named)
        return answer

    def noted(self, answer: DuckDBPyRelation, notes: list[str]) -> DuckDBPyRelation:
        """Add to an answer's hints."""
        earlier = self.advice.get(answer, lambda _: ())
        return self.advised(answer, lambda got: [*earlier(got), *notes])

    def kept(self, name: object, path: Path | None, load: Callable[[], T]) -> T:
        """A model, which is loaded again if its files have changed."""
        files = [] if path is None else sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        key = name, *((one.st_ino, one.st_size, one.st_mtime_ns) for one in map(Path.stat, files))
        kept = self.loaded_models
        model: T = kept.pop(key) if key in kept else load()
        kept[key] = model
        if len(kept) > _KEPT:
            del kept[next(iter(kept))]
        return model

    def macro(self, name: str, *values: object, **named: object) -> DuckDBPyRelation:
        """Call a table macro. A named value that is None keeps its default."""
        given = {key: value for key, value in named.items() if value is not None}
        marks = ", ".join(["?"] * len(values) + [f"{key} := ?" for key in given])
        answer = self.database.relation(f"FROM {name}({marks})", [*values, *given.values()])
        # Whether it needs what was left out shows only when it runs.
        return answer.materialize() if self.settings.counts_only else answer

    def condition(self, where: str | None) -> str | None:
        """Evaluate a `--where`, and give a condition that holds for the documents that it chose."""
        if where is None:
            return None
        self.settings.require_documents("--where")
        try:
            return select(self.database, self.database.text_order, require_text(where))
        except LunaError as error:
            if named := [name for name in self.settings.attributes if name in re.findall(r"\w+", str(where).lower())]:
                raise LunaError(f"{_of_tokens(named[0], '--where')} ({error})") from error
            raise

    def expression(self, typed: str, option: str) -> tuple[str, str]:
        """The name and the SQL of a column of the documents, or of an expression on them."""
        if require_text(typed).lower() in self.settings.attributes:
            raise LunaError(_of_tokens(typed.lower(), option))
        return expression(self.database, self.database.text_order, require_text(typed), option)

    def attribute(self, typed: str | None) -> str | None:
        """What `--attribute` names, or None for the words."""
        known = [WORD, *self.settings.attributes]
        if (name := WORD if typed is None else require_text(typed).lower()) not in known:
            raise LunaError(f"--attribute cannot be {typed!r}. This file has {', '.join(known)}.")
        return None if name == WORD else name

    def other_text(self, inputs: Any, texts: Any, options: ReadOptions) -> Iterable[Any] | None:
        """Tables of the given documents; failing those, of the holdout; failing that, None."""
        if inputs is not None or texts is not None:
            source = reader(inputs, texts, options, self.path)
            self.accounts, source.likely_tokens = source.accounts, self.settings.tokens
            return source.tables(self.database.scratch)
        self.accounts = []
        return self.database.held_out()

    def stop_words(self, words: PathLike | Iterable[str] | None) -> str | None:
        """One text of words, from a list of them or the path of a file."""
        if isinstance(words, str | os.PathLike):
            from luna_db.ingest.stop_words import read_stop_words

            words = read_stop_words(words, self.database, self.database.scratch)
        return None if words is None else "\n".join(listed(words))


def _of_tokens(attribute: str, option: str) -> str:
    return (
        f"{option} is about whole documents, and each token has its own {attribute}. "
        f'Use --cql with [{attribute}="…"], or top --attribute {attribute}.'
    )
