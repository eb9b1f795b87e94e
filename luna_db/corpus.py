"""The public API. It validates, binds values and delegates; each method is also a command.

The build and the readers are imported where they are used: they need Arrow, which would
slow the start of every question.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from duckdb import DuckDBPyRelation

from luna_db.errors import LunaError, require_count
from luna_db.ingest.options import Reading, ReadOptions, is_frame
from luna_db.model import lookup, sampling, scoring
from luna_db.model.counts import Counts
from luna_db.model.draw import Shaping
from luna_db.model.render import render
from luna_db.model.smoothing import Smoother
from luna_db.model.vocabulary import Tokens, require_text
from luna_db.settings import Settings
from luna_db.store.database import Database
from luna_db.store.engine import Resources, explained
from luna_db.store.handle import Handle
from luna_db.store.outputs import check_output
from luna_db.store.workspace import user_path

if TYPE_CHECKING:
    from luna_db.build.receipt import Receipt
    from luna_db.ingest.documents import Account
    from luna_db.ingest.reader import Reader
    from luna_db.store.jobs import Progress
    from luna_db.store.session import Values

PathLike = str | os.PathLike[str]


class Corpus:
    """A database of n-gram counts. Get one from `build`, `from_texts` or `open`."""

    def __init__(self, database: Database | Path, resources: Resources, receipt: Receipt | None = None) -> None:
        self._handle = Handle(database, resources)
        self._model: Counts | None = None
        self.path = self._handle.path
        self.receipt = receipt
        # What became of each input of the last `score`, `evaluate` or `sparsity`.
        self.accounts: list[Account] = []

    @classmethod
    @explained()
    def open(cls, path: PathLike, *, memory: str | None = None, threads: int | None = None) -> Self:
        """Open a file for reading. Other readers can have it open too."""
        resources = Resources(memory, threads)
        return cls(Database.open(user_path(path), resources), resources)

    @classmethod
    @explained()
    def build(
        cls,
        path: PathLike | None,
        inputs: Any = None,
        *,
        texts: Any = None,
        unit: str = "word",
        order: int = 5,
        lowercase: bool = False,
        holdout: float = 0.0,
        force: bool = False,
        memory: str | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        **reading: Unpack[Reading],
    ) -> Self:
        """Count a corpus into a new file, or into memory if `path` is None.

        `inputs` is a path, a data frame, a DuckDB relation, or a list of them. `texts` is an iterable of strings.
        """
        from luna_db.build import files

        settings, work = Settings(unit, order, lowercase, holdout), files.Work(Resources(memory, threads), progress)
        if path is None:
            database, receipt = files.build_in_memory(settings, _reader(inputs, texts, reading), work)
            return cls(database, work.resources, receipt)
        path = user_path(path)
        receipt = files.build(path, settings, _reader(inputs, texts, reading, path), work, force=force)
        return cls(path, work.resources, receipt)  # opened when it is first asked something

    @classmethod
    def from_texts(cls, texts: Any, *, path: PathLike | None = None, **options: Any) -> Self:
        """Count an iterable of strings, each a document. It takes the options of `build`."""
        return cls.build(path, texts=texts, **options)

    @explained()
    def add(
        self,
        inputs: Any = None,
        *,
        texts: Any = None,
        progress: Progress | None = None,
        **reading: Unpack[Reading],
    ) -> Receipt:
        """Add documents, and count the corpus again. Ids, and tables of your own, stay."""
        from luna_db.build import files

        reader = _reader(inputs, texts, reading, self.path)
        self.receipt = files.add(self._file(), reader, files.Work(self._handle.resources, progress))
        return self.receipt

    @explained()
    def remove(self, where: str, *, include_holdout: bool = False, progress: Progress | None = None) -> Receipt:
        """Remove the documents that meet a SQL condition, and count the corpus again."""
        from luna_db.build import files

        work = files.Work(self._handle.resources, progress)
        self.receipt = files.remove(self._file(), require_text(where), work, include_holdout=include_holdout)
        return self.receipt

    @property
    def settings(self) -> Settings:
        return self._database.settings

    @explained()
    def info(self) -> DuckDBPyRelation:
        """One row that describes the file."""
        return self._database.relation("FROM corpus_info()")

    @explained()
    def count(self, phrases: str | Iterable[str]) -> DuckDBPyRelation:
        """`phrase, count, per_million` for each phrase, in the order given. Any length is exact."""
        return lookup.count_phrases(self._counts, _listed(phrases))

    @explained()
    def other_forms(self, word: str) -> DuckDBPyRelation:
        """`token, count` for the word in other letter cases, with 's, or with punctuation attached."""
        return self._database.relation("FROM other_forms(?)", [require_text(word)])

    @explained()
    def next(
        self,
        context: str = "",
        *,
        top: int = 20,
        order: int | None = None,
        smoothing: str = "none",
        k: float = 1.0,
        at_start: bool = False,
    ) -> DuckDBPyRelation:
        """`token, count, probability` for what follows a context. A NULL token is a document's end."""
        require_count("--top", top, 0)
        if smoothing == "none":
            return lookup.next_row(self._counts, self._context(context, order, at_start), top)
        counts = self._counts
        tokens = self._context(context, counts.settings.order if order is None else order, at_start)
        return lookup.smoothed_row(counts, _smoother(counts, smoothing, order or len(tokens) + 1, k), tokens, top)

    @explained()
    def seen_ending(self, context: str, *, order: int | None = None) -> str:
        """The longest ending of a context that the corpus holds."""
        ending = lookup.seen_ending(self._counts, self._context(context, order, at_start=False))
        return render(self.settings.unit, list(filter(None, ending)))

    @explained()
    def top(self, *, order: int = 1, top: int = 20) -> DuckDBPyRelation:
        """`ngram, count, per_million` for the commonest n-grams of a length."""
        require_count("--order", order, 1, 1000)
        require_count("--top", top, 0)
        return self._database.relation("FROM top_ngrams(?, top := ?)", [int(order), int(top) or None])

    @explained()
    def sample(
        self,
        *,
        prompt: str | None = None,
        at_start: bool = False,
        length: int = 100,
        n: int = 1,
        seed: int | None = None,
        order: int | None = None,
        greedy: bool = False,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float | None = None,
        smoothing: str = "none",
        k: float = 1.0,
    ) -> DuckDBPyRelation:
        """`text, stop, cycle` for each of `n` generated texts."""
        if order is None and self.settings.spaced:
            order = min(self.settings.order, 3)  # longer contexts mostly recite the corpus
        counts = self._counts
        smoother, shaping = _smoother(counts, smoothing, order, k), Shaping(temperature, top_k, top_p)
        request = sampling.Request(prompt or "", at_start, length, n, seed, greedy, smoother, shaping)
        return sampling.sample(counts, request)

    @explained()
    def sparsity(
        self, against: Any = None, *, texts: Any = None, progress: Progress | None = None, **reading: Unpack[Reading]
    ) -> DuckDBPyRelation:
        """How empty each order's table is. `unseen_share` is measured on `against`, `texts` or the holdout."""
        if (tables := self._other_text(against, texts, reading)) is None:
            return self._database.relation("FROM sparsity()")
        from luna_db.model import evaluation

        return evaluation.sparsity_against(self._counts, tables, progress)

    @explained()
    def score(
        self,
        texts: str | Iterable[str] | None = None,
        *,
        file: Any = None,
        order: int | None = None,
        smoothing: str = "kneser-ney",
        k: float = 1.0,
        as_document: bool = False,
        explain: bool = False,
        progress: Progress | None = None,
        **reading: Unpack[Reading],
    ) -> DuckDBPyRelation:
        """`text, log10_probability, tokens, unknown, perplexity` for each text, or each document of `file`."""
        counts = self._counts
        smoother = _smoother(counts, smoothing, order, k)
        if file is None and is_frame(texts):
            texts, file = None, texts
        if (texts is None) == (file is None):
            raise LunaError("score needs either some texts or --file. Give one of them.")
        if explain and file is not None:
            raise LunaError("--explain is for texts that you type, not for --file. Pass the one that interests you.")
        self.accounts, typed = [], [] if texts is None else _listed(texts)
        if file is None and (explain or sum(map(len, typed)) < scoring.FEW_CHARACTERS):
            return (scoring.explain if explain else scoring.score)(counts, smoother, typed, as_documents=as_document)
        from luna_db.model import streaming

        stream = streaming.Stream(counts, smoother.order, as_document, progress)
        if file is None:
            return streaming.score_texts(stream, smoother, typed)
        return streaming.score_documents(stream, smoother, self._other_text(file, None, reading) or ())

    @explained()
    def evaluate(
        self,
        inputs: Any = None,
        *,
        texts: Any = None,
        order: int | Iterable[int] | None = None,
        smoothing: str | Iterable[str] = "kneser-ney",
        k: float = 1.0,
        progress: Progress | None = None,
        **reading: Unpack[Reading],
    ) -> DuckDBPyRelation:
        """Perplexity and bits per byte for each smoother and order, on `inputs`, `texts` or the holdout."""
        from luna_db.model import evaluation

        orders = list(order) if isinstance(order, Iterable) else [order]
        counts = self._counts
        smoothers = [_smoother(counts, name, n, k) for name in _listed(smoothing) for n in orders]
        if not smoothers:
            raise LunaError("there is no model to evaluate. Give at least one order and one smoother.")
        if (tables := self._other_text(inputs, texts, reading)) is None:
            raise LunaError("no documents are held out. Give some text, or build with a large enough --holdout.")
        return evaluation.evaluate(counts, smoothers, tables, progress)

    @explained()
    def export(self, path: PathLike, *, order: int | None = None, progress: Progress | None = None) -> DuckDBPyRelation:
        """Write the Kneser-Ney model as ARPA. Returns `ngram_order, ngrams` for what was written."""
        from luna_db.model import arpa

        counts = self._counts
        smoother, path = _smoother(counts, "kneser-ney", order), user_path(path)
        self.check_output(path)
        return arpa.export(counts, smoother, path, progress)

    @explained()
    def sql(self, query: str, params: Values = None, *, write: bool = False) -> DuckDBPyRelation:
        """Run any SQL. `params` are bound to its `?` or `$name` marks."""
        if write:
            self._model = None
            return self._handle.for_writing().write(require_text(query), params)
        return self._database.read(require_text(query), params)

    @explained()
    def check_output(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Refuse a path at which writing would destroy a database, a source of this corpus, or one of `inputs`."""
        check_output(self._database, Path(path), map(Path, inputs))

    def close(self) -> None:
        """Release the file. Relations from this corpus stop working."""
        self._model = None
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r})" if self.path else "Corpus(in memory)"

    @property
    def _database(self) -> Database:
        return self._handle.current()

    @property
    def _counts(self) -> Counts:
        database = self._database
        if self._model is None or self._model.session is not database:
            self._model = Counts(database)
        return self._model

    def _file(self) -> Path:
        self._model = None
        return self._handle.for_replacing()

    def _context(self, text: str, order: int | None, at_start: bool) -> Tokens:
        tokens = self._counts.vocabulary.tokenize(text, at_start=at_start)
        if order is None:
            return tokens
        require_count("--order", order, 1)
        return tokens[max(len(tokens) - order + 1, 0) :]

    def _other_text(self, inputs: Any, texts: Any, reading: Reading) -> Iterable[Any] | None:
        """Tables of the given documents; failing those, of the holdout; failing that, None."""
        if inputs is not None or texts is not None:
            reader = _reader(inputs, texts, reading, self.path)
            self.accounts = reader.accounts
            return reader.tables(self._database.scratch)
        self.accounts = []
        return self._database.held_out()


def _smoother(counts: Counts, name: str, order: int | None, k: float = 1.0) -> Smoother:
    """It belongs to `counts`: a method must use that one throughout, since the file may be replaced meanwhile."""
    stored = counts.settings.order
    if order is not None:
        require_count("--order", order, 1)
        if order > stored:
            raise LunaError(f"--order {order} is above this file's order, {stored}. Build it again with a higher one.")
    return counts.smoother(name, int(order or stored), k)


def _listed(texts: str | Iterable[str]) -> list[str]:
    if is_frame(texts):
        raise LunaError("expected some strings, and got a table. Pass one of its columns.")
    listed = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    return listed if set(map(type, listed)) == {str} else list(map(require_text, listed))


def _reader(inputs: Any, texts: Any, reading: Reading, database: Path | None = None) -> Reader:
    from luna_db.ingest.reader import Reader

    return Reader(inputs, texts, ReadOptions(**reading), database)
