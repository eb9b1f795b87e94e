"""What every family of methods shares: the open file, and the checks on what users pass."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duckdb import DuckDBPyRelation

from luna_db.errors import LunaError, require_count, require_text
from luna_db.index.finder import Finder
from luna_db.ingest.options import ReadOptions, is_frame
from luna_db.lm.ngram.counts import Counts
from luna_db.settings import Settings
from luna_db.store.conditions import select
from luna_db.store.database import Database
from luna_db.store.engine import Resources
from luna_db.store.failures import explained
from luna_db.store.handle import Handle
from luna_db.store.outputs import check_output
from luna_db.store.workspace import user_path
from luna_db.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from luna_db.build.receipt import Receipt
    from luna_db.ingest.documents import Account
    from luna_db.ingest.reader import Reader

PathLike = str | os.PathLike[str]


class Core:
    def __init__(self, database: Database | Path, resources: Resources, receipt: Receipt | None = None) -> None:
        self._handle = Handle(database, resources)
        self._model: Counts | None = None
        self.path = self._handle.path
        self.receipt = receipt
        # What became of each input of the last method that read some.
        self.accounts: list[Account] = []

    @property
    def settings(self) -> Settings:
        return self._database.settings

    @property
    def vocabulary(self) -> Vocabulary:
        """The file's tokens and their ids, for a model of your own."""
        return self._counts.vocabulary

    @explained()
    def check_output(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Refuse a path at which writing would destroy a database, a source of this corpus, or one of `inputs`."""
        check_output(self._database, user_path(path), map(Path, inputs))

    @property
    def _database(self) -> Database:
        return self._handle.current()

    @property
    def _counts(self) -> Counts:
        database = self._database
        if self._model is None or self._model.session is not database:
            self._model = Counts(database)
        return self._model

    @property
    def _finder(self) -> Finder:
        return self._counts.finder

    def _macro(self, name: str, *values: object, **named: object) -> DuckDBPyRelation:
        """Call a table macro. A named value that is None keeps its default."""
        given = {key: value for key, value in named.items() if value is not None}
        marks = ", ".join(["?"] * len(values) + [f"{key} := ?" for key in given])
        answer = self._database.relation(f"FROM {name}({marks})", [*values, *given.values()])
        # Whether it needs what was left out shows only when it runs.
        return answer.materialize() if self.settings.counts_only else answer

    def _condition(self, where: str | None) -> str | None:
        """Evaluate a `--where`, and give a condition that holds for the documents that it chose."""
        if where is None:
            return None
        self.settings.require_text("--where")
        return select(self._database, self._database.text_order, require_text(where))

    def _other_text(self, inputs: Any, texts: Any, options: ReadOptions) -> Iterable[Any] | None:
        """Tables of the given documents; failing those, of the holdout; failing that, None."""
        if inputs is not None or texts is not None:
            source = reader(inputs, texts, options, self.path)
            self.accounts = source.accounts
            return source.tables(self._database.scratch)
        self.accounts = []
        return self._database.held_out()

    def _stop_words(self, words: PathLike | Iterable[str] | None) -> str | None:
        """One text of words, from a list of them or the path of a file."""
        if isinstance(words, str | os.PathLike):
            from luna_db.ingest.stop_words import read_stop_words

            words = read_stop_words(words, self._database, self._database.scratch)
        return None if words is None else "\n".join(listed(words))


def listed(texts: str | Iterable[str]) -> list[str]:
    if is_frame(texts):
        raise LunaError("expected some strings, and got a table. Pass one of its columns.")
    listed = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    return listed if set(map(type, listed)) == {str} else list(map(require_text, listed))


def limit(top: int) -> int:
    """`--top`, checked. As in the macros, 0 means every row."""
    require_count("--top", top, 0)
    return int(top)


def reader(inputs: Any, texts: Any, options: ReadOptions, database: Path | None = None) -> Reader:
    from luna_db.ingest.reader import Reader

    return Reader(inputs, texts, options, database)
