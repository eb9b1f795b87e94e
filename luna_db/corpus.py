"""The public API: making, opening and changing a corpus. Its questions come from the families in `api`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial, wraps
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, Self, TypeVar, Unpack, overload

from duckdb import DuckDBPyRelation

from luna_db.api import (
    asking,
    auditing,
    classifying,
    hints,
    likeness,
    marking,
    modelling,
    picturing,
    querying,
    reporting,
    statistics,
    training,
)
from luna_db.api.arguments import PathLike, listed, reader
from luna_db.api.open_file import Answered, OpenFile
from luna_db.errors import LunaError, require_text
from luna_db.ingest.options import Reading, is_spark_frame, listed_inputs, read_options
from luna_db.settings import Settings
from luna_db.store.conditions import doomed
from luna_db.store.database import Database
from luna_db.store.engine import Resources
from luna_db.store.failures import explained
from luna_db.store.models import taught_by
from luna_db.store.workspace import user_path
from luna_db.tokens.subwords import rule_for

if TYPE_CHECKING:
    from luna_db.build.receipt import Receipt
    from luna_db.ingest.documents import Account
    from luna_db.store.jobs import Progress
    from luna_db.store.session import Values
    from luna_db.tokens.vocabulary import Vocabulary

P = ParamSpec("P")
T = TypeVar("T")


def _asks(question: Callable[Concatenate[OpenFile, P], T]) -> Callable[Concatenate[Corpus, P], T]:
    """A method that puts a question to the corpus's file."""

    @wraps(question)
    def method(corpus: Corpus, /, *values: P.args, **named: P.kwargs) -> T:
        with explained():
            return question(corpus._opened, *values, **named)

    return method


class Corpus:
    """A database of n-gram counts. Get one from `build`, `from_texts` or `open`."""

    info = _asks(asking.info)
    count = _asks(asking.count)
    next = _asks(asking.next_row)
    top = _asks(asking.top)
    other_forms = _asks(asking.other_forms)
    seen_ending = _asks(asking.seen_ending)

    find = _asks(querying.find)
    near = _asks(querying.near)
    dispersion = _asks(querying.dispersion)
    marked = _asks(marking.marked)
    passages = _asks(marking.passages)

    collocations = _asks(statistics.collocations)
    keywords = _asks(statistics.keywords)
    tfidf = _asks(statistics.tfidf)
    search = _asks(likeness.search)
    similar = _asks(likeness.similar)

    overlap = _asks(auditing.overlap)
    duplicates = _asks(auditing.duplicates)
    clean = _asks(auditing.clean)

    sample = _asks(modelling.sample)
    score = _asks(modelling.score)
    evaluate = _asks(modelling.evaluate)
    sparsity = _asks(modelling.sparsity)
    export = _asks(modelling.export)

    train = _asks(training.train)
    models = _asks(training.models)
    classify = _asks(classifying.classify)

    plot = _asks(picturing.plot)
    report = _asks(reporting.report)
    check_output = _asks(OpenFile.check_output)

    def __init__(self, database: Database | Path, resources: Resources, receipt: Receipt | None = None) -> None:
        self._opened = OpenFile(database, resources)
        self.path = self._opened.path
        self.receipt = receipt

    @property
    def settings(self) -> Settings:
        return self._opened.settings

    @property
    def vocabulary(self) -> Vocabulary:
        """The file's tokens and their ids, for a model of your own."""
        return self._opened.counts.vocabulary

    @property
    def accounts(self) -> list[Account]:
        """What became of each input of the last method that read some."""
        return self._opened.accounts

    @classmethod
    @explained()
    def open(
        cls, path: PathLike, *, memory: str | None = None, threads: int | None = None, guarded: bool = False
    ) -> Self:
        """Open a file for reading, as others can too. If `guarded`, SQL can read nothing else and change nothing."""
        resources = Resources(memory, threads, bool(guarded))
        return cls(Database.open(user_path(path), resources), resources)

    @classmethod
    @explained()
    def build(
        cls,
        path: PathLike | None,
        inputs: Any = None,
        *,
        texts: Any = None,
        metadata: Any = None,
        unit: PathLike | None = None,
        tokens: str | None = None,
        attribute: str | Iterable[str] = (),
        language: str | None = None,
        order: int = 5,
        lowercase: bool = False,
        holdout: float = 0.0,
        min_count: int = 1,
        counts_only: bool = False,
        index: bool | None = None,
        force: bool = False,
        spark: Any = None,
        work_dir: PathLike | None = None,
        memory: str | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        **reading: Unpack[Reading],
    ) -> Self:
        """Count a corpus into a new file, or into memory if `path` is None.

        `inputs` is a path, a data frame, a DuckDB relation, or a list of them. `texts` is an iterable of strings.
        The `unit` is `word`, unless `tokens` names a list column, or the input has its own as CoNLL-U does.
        `metadata` is a table that describes the files.
        `spark` is a master or a SparkSession; a Spark DataFrame among the inputs brings its own.
        """
        from luna_db.build import files

        if tokens is not None and unit not in (None, "whitespace"):
            raise LunaError("--tokens gives the tokens, so --unit has nothing to cut. Leave one of them out.")
        tokens = None if tokens is None else require_text(tokens).strip().lower()
        attributes, keeps_tokens = tuple(name.strip().lower() for name in listed(attribute)), unit is None
        unit, rule = rule_for(("whitespace" if tokens else "word") if unit is None else unit)
        settings = Settings(unit, order, lowercase, holdout, min_count, counts_only, rule=rule.for_language(language))
        settings = replace(settings, tokens=tokens, attributes=attributes).with_index(index)
        work, inputs = files.Work(Resources(memory, threads), progress), listed_inputs(inputs)
        options = read_options(reading, metadata=metadata)
        options = replace(options, tokens=tokens, attributes=attributes, keeps_tokens=keeps_tokens)
        if metadata is not None:
            settings.require_documents("--metadata")
        spark = spark or next((item.sparkSession for item in inputs if is_spark_frame(item)), None)
        if spark is not None or work_dir is not None:
            if spark is None or work_dir is None:
                raise LunaError("--spark and --work-dir go together: a master, and a folder that every machine mounts.")
            if path is None or texts is not None:
                raise LunaError("a build on Spark reads paths or a Spark DataFrame, and writes a file. Give those.")
            if tokens or attributes:
                raise LunaError(
                    "a build on Spark cuts the text itself. Leave out --tokens and --attribute, or --spark."
                )
            if index:
                raise LunaError("a build on Spark stores no index. Leave out --index, and then run: luna upgrade")
            path, settings = user_path(path), settings.with_index(False)
            receipt = files.build_on_spark(
                path, settings, inputs, options, work, force=force, spark=spark, work_dir=user_path(work_dir)
            )
            return cls(path, Resources(), receipt)
        if path is None:
            database, receipt = files.build_in_memory(settings, reader(inputs, texts, options), work)
            return cls(database, work.resources, receipt)
        path = user_path(path)
        receipt = files.build(path, settings, reader(inputs, texts, options, path), work, force=force)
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
        metadata: Any = None,
        allow_duplicates: bool = False,
        progress: Progress | None = None,
        **reading: Unpack[Reading],
    ) -> Receipt:
        """Add documents, and count the corpus again. Ids, and tables of your own, stay."""
        from luna_db.build import files

        source = reader(inputs, texts, read_options(reading, metadata=metadata), self.path)
        work = files.Work(self._opened.resources, progress)
        self.receipt = files.add(self._opened.for_replacing(), source, work, allow_duplicates=allow_duplicates)
        return self.receipt

    @overload
    def remove(
        self,
        where: str,
        *,
        include_holdout: bool = ...,
        drop_models: bool = ...,
        keep_models: bool = ...,
        dry_run: Literal[False] = ...,
        progress: Progress | None = ...,
    ) -> Receipt: ...

    @overload
    def remove(self, where: str, *, include_holdout: bool = ..., dry_run: Literal[True]) -> DuckDBPyRelation: ...

    @explained()
    def remove(
        self,
        where: str,
        *,
        include_holdout: bool = True,
        drop_models: bool = False,
        keep_models: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Receipt | DuckDBPyRelation:
        """Remove the documents that meet a SQL condition, and count the corpus again. A dry run gives them instead."""
        from luna_db.build import files

        if drop_models and keep_models:
            raise LunaError("--drop-models and --keep-models are opposites. Give one of them.")
        if dry_run:
            database = self._opened.database
            database.settings.require_documents("remove")
            chosen = doomed(database, database.text_order, require_text(where))
            going = database.relation(chosen).filter("true" if include_holdout else "NOT _luna_held").order("doc_id")
            going = going.project(f"* EXCLUDE (_luna_held){', _luna_held AS held_out' * bool(self.settings.holdout)}")
            return self._opened.advised(going, hints.remove, taught_by(database, f"({chosen})"))
        self.receipt = files.remove(
            self._opened.for_replacing(),
            require_text(where),
            files.Work(self._opened.resources, progress),
            include_holdout=include_holdout,
            keep_models=bool(keep_models) if keep_models or drop_models else None,
        )
        return self.receipt

    @explained()
    def upgrade(
        self, *, index: bool | None = None, retokenize: bool = False, progress: Progress | None = None
    ) -> Receipt:
        """Store the file in today's format, with an index. Its answers stay, unless you take today's token rule."""
        from luna_db.build import files

        work = files.Work(self._opened.resources, progress)
        self.receipt = files.upgrade(self._opened.for_replacing(), work, index=index, retokenize=retokenize)
        return self.receipt

    @explained()
    def sql(self, query: str, params: Values = None, *, write: bool = False) -> DuckDBPyRelation:
        """Run any SQL. `params` are bound to its `?` or `$name` marks."""
        if write:
            return self._opened.for_writing().write(require_text(query), params)
        return self._opened.database.read(require_text(query), params)

    @explained()
    def hints(self, answer: DuckDBPyRelation, *, rows: int | None = None, tips: bool = True) -> list[str]:
        """What a command says beside an answer. `rows` spares counting it; `tips` adds other word forms."""
        if (advice := self._opened.advice.get(answer)) is None:
            return []
        return list(advice(Answered(self._opened, answer, len(answer) if rows is None else rows, tips)))

    def serve(self, **options: Any) -> None:
        """Print the explorer's address, and run until interrupted. It takes `host`, `port`, `seconds` and `memory`."""
        if self.path is None:
            raise LunaError("a corpus in memory cannot be served. Build it with a path.")
        # The explorer is built on this class, so it is the one thing here that is reached by name.
        import_module("luna_db.web.launch").launch(self.path, partial(print, flush=True), **options)

    def close(self) -> None:
        """Release the file. Relations from this corpus stop working."""
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r})" if self.path else "Corpus(in memory)"
