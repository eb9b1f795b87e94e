"""Run a build's steps on Spark, in order. Only file names and totals come back here; the text stays on executors."""

import hashlib
import pickle
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from luna_db.build import portable
from luna_db.build.finishing import require_documents
from luna_db.build.receipt import Receipt
from luna_db.build.spark.tasks import Chunk, Run
from luna_db.errors import LunaError
from luna_db.ingest.documents import Account
from luna_db.ingest.files import File, files
from luna_db.ingest.metadata import Metadata
from luna_db.ingest.options import ReadOptions, is_spark_frame
from luna_db.ingest.reader import check_accounts
from luna_db.store.failures import explained
from luna_db.store.jobs import Progress
from luna_db.store.statements import id_columns, statement

T = TypeVar("T")
Read = tuple[list[Chunk], list[Account]]
# Larger chunks merge more of their n-grams before the shuffle, and smaller ones share the work more evenly.
CHUNK_BYTES = 32_000_000


@contextmanager
def run_folder(work_dir: Path, database: Path) -> Iterator[Path]:
    """A folder for one run. The caller holds the database's lock, so what an earlier run left there can go."""
    work_dir = work_dir.resolve()
    if odd := re.search(r"[][{}*?:,\\]", work_dir.as_posix().removeprefix(work_dir.drive)):
        raise LunaError(
            f"--work-dir has a {odd[0]}, which Spark misreads. Give a plain path that every machine mounts."
        )
    work_dir.mkdir(parents=True, exist_ok=True)
    prefix = f"luna-{hashlib.sha256(bytes(database.resolve())).hexdigest()[:16]}"
    for stale in work_dir.glob(f"{prefix}-*"):
        shutil.rmtree(stale, ignore_errors=True)
    (folder := work_dir / f"{prefix}-{uuid.uuid4().hex}").mkdir()
    # Executors may run as another user, so it is as open as the folder that was chosen for them.
    shutil.copymode(work_dir, folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Driver:
    def __init__(self, spark: Any, run: Run, progress: Progress | None) -> None:
        # A session of our own keeps our views and settings out of the user's.
        self._spark = spark.newSession()
        self._run = run
        self._progress = progress or (lambda step, done, total: None)

    def build(self, inputs: Sequence[Any], options: ReadOptions, database: Path) -> tuple[Path, Receipt]:
        run, metadata = self._run, Metadata.of(options, None)
        chunks, accounts = self._read(inputs, replace(options, metadata=options.metadata_path), database)
        check_accounts(accounts, options, metadata.table.column_names if metadata else ())
        tokens, kept = zip(*self._each("Tokenising", run.tokens, chunks), strict=True)
        documents = require_documents(sum(kept))
        cores = self._spark.sparkContext.defaultParallelism
        self._spark.conf.set("spark.sql.shuffle.partitions", str(max(len(chunks), cores)))

        summed = self._tables("Numbering tokens", {"types": self._summed("types", tokens, "token", "documents")})[
            "types"
        ]
        [(dictionary, types)] = self._each("Numbering tokens", run.dictionary, [summed])
        count = partial(run.count, dictionary=dictionary, types=types, documents=documents)
        counted = self._each("Counting n-grams", count, chunks)
        tables = {name: [part[name] for part in counted] for name in counted[0]} | {"dictionary": [dictionary]}
        tables |= self._derive(tables)
        [made] = self._each("Loading the file", partial(run.assemble, chunks, accounts, metadata, documents), [tables])
        return made

    def _read(self, inputs: Sequence[Any], options: ReadOptions, database: Path) -> Read:
        found: list[Read] = []
        waiting: list[File] = []
        for item in [*inputs, None]:
            if isinstance(item, str | Path):
                waiting += _shared_files(item, database, self._run.folder, options.metadata_path)
                continue
            read = partial(self._run.read, options=options)
            found += self._each("Reading documents", read, list(_bundled(waiting, self._run.chunk_bytes)))
            waiting = []
            if is_spark_frame(item):
                found.append(self._read_frame(item, options))
            elif item is not None:
                raise LunaError(f"Spark cannot read a {type(item).__name__}. Give paths, or a Spark DataFrame.")
        return _in_sequence(found), [account for _, accounts in found for account in accounts]

    def _read_frame(self, frame: Any, options: ReadOptions) -> Read:
        self._progress("Reading documents", 0, None)
        rows = frame.mapInArrow(partial(_read_partition, self._run, options), "result binary").collect()
        parts: list[Read] = [_raised(pickle.loads(row.result)) for row in rows]
        accounts = [account for _, [account] in parts] or [Account(None)]
        for account in accounts[1:]:
            accounts[0].kept += account.kept
            accounts[0].skipped += account.skipped
        return [chunk for chunks, _ in parts for chunk in chunks], accounts[:1]

    def _derive(self, parts: dict[str, list[Path]]) -> dict[str, list[Path]]:
        settings = self._run.settings
        names = {n: f"counts_{n}" for n in settings.orders}
        sums = {name: self._summed(name, parts[name], id_columns(n), "count") for n, name in names.items()}
        repeats = {f"repeats_{n}": portable.repeats("", n) for n in settings.orders[:-1]}
        last = {f"notable_{n}": portable.notable("", n, settings) for n in names} | {
            "edges": portable.edges("", settings)
        }
        if settings.pruned:
            last |= {f"pruned_{n}": portable.pruned("", n, settings) for n in names}
        made = self._tables("Summing counts", sums)
        return made | self._tables("Counting continuations", repeats) | self._tables("Summing up", last)

    def _summed(self, name: str, parts: Sequence[Path], keys: str, value: str) -> str:
        self._view(f"partial_{name}", parts)
        return statement("build/summed", keys=keys, value=value, partial=f"partial_{name}")

    def _tables(self, step: str, queries: dict[str, str]) -> dict[str, list[Path]]:
        """Write each query's rows as Parquet, and name them for later queries. The jobs run side by side."""

        def write(name: str) -> list[Path]:
            folder = self._run.folder / name
            self._spark.sql(queries[name]).write.parquet(f"file://{folder.as_posix()}")
            self._view(name, parts := sorted(folder.glob("part-*.parquet")))
            return parts

        self._progress(step, 0, None)
        with ThreadPoolExecutor(len(queries) + 1) as pool:
            return dict(zip(queries, pool.map(write, queries), strict=True))

    def _view(self, name: str, parts: Sequence[Path]) -> None:
        self._spark.read.parquet(*(f"file://{part.as_posix()}" for part in parts)).createOrReplaceTempView(name)

    def _each(self, step: str, task: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        self._progress(step, 0, None)
        tasks = self._spark.sparkContext.parallelize(items, max(len(items), 1)).map(partial(_attempt, task))
        return list(map(_raised, tasks.collect() if items else []))


def _attempt(task: Callable[[Any], T], item: Any) -> T | LunaError:
    """A user's mistake comes back as a value, since a retry would only repeat it. Spark retries the rest."""
    try:
        with explained():
            return task(item)
    except LunaError as error:
        if isinstance(error.__cause__, OSError) and not isinstance(
            error.__cause__, FileNotFoundError | PermissionError
        ):
            raise
        return error


def _raised(result: T | LunaError) -> T:
    if isinstance(result, LunaError):
        raise result
    return result


def _read_partition(run: Run, options: ReadOptions, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for first in batches:
        rows = pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))
        yield pa.record_batch({"result": [pickle.dumps(_attempt(partial(run.read, options=options), [rows]))]})


def _shared_files(named: str | Path, database: Path, run: Path, sheet: Path | None) -> Iterator[File]:
    if re.match(r"\w+://", str(named)):
        raise LunaError(f"{named} is an address, not a path. Mount it, or from Python pass a Spark DataFrame of it.")
    if named == "-" or Path(named).is_fifo():
        raise LunaError("executors cannot read a pipe or standard input. Save the text on shared storage.")
    for file in files(named, database, None, sheet):
        # The work folder may lie inside the folder that is being read.
        if run not in file.path.resolve().parents:
            yield replace(file, path=file.path.absolute())


def _bundled(inputs: list[File], size: int) -> Iterator[list[File]]:
    """Neighbouring small files share a task."""
    bundle, held = [], 0
    for file in inputs:
        bundle.append(file)
        held += 0 if file.passed_over else file.path.stat().st_size
        if held >= size:
            yield bundle
            bundle, held = [], 0
    if bundle:
        yield bundle


def _in_sequence(found: list[Read]) -> list[Chunk]:
    chunks = [chunk for chunks, _ in found for chunk in chunks]
    before = accumulate((chunk.documents for chunk in chunks), initial=0)
    return [replace(chunk, after=after) for chunk, after in zip(chunks, before, strict=False)]
