"""Build, add and remove, as safe changes to a file: derive a new one beside it, then swap."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from luna_db.build import finishing
from luna_db.build.annotation import settled
from luna_db.build.carry import carry_contents, carry_whole
from luna_db.build.derive import derive
from luna_db.build.kept import Kept
from luna_db.build.receipt import Receipt
from luna_db.errors import LunaError
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader
from luna_db.rule import Rule
from luna_db.settings import Settings
from luna_db.store import engine, models
from luna_db.store.conditions import doomed
from luna_db.store.database import Database
from luna_db.store.engine import CATALOG, Resources
from luna_db.store.format import format_version, read_habits, read_settings
from luna_db.store.jobs import Jobs, Progress
from luna_db.store.session import Session
from luna_db.store.text_order import TextOrder
from luna_db.store.workspace import flushing, log_of, swap, workspace

OLD = "_luna_old"


@dataclass(frozen=True)
class Work:
    resources: Resources
    progress: Progress | None = None


def build_in_memory(settings: Settings, reader: Reader, work: Work) -> tuple[Database, Receipt]:
    started = time.perf_counter()
    scratch = Path(tempfile.mkdtemp(prefix="luna-"))
    try:
        settings = settled(settings, reader, scratch)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    database = Database.in_memory(settings, work.resources, scratch)
    with Jobs(database, work.progress) as jobs:
        receipt = derive(database, jobs, database.scratch, reader)
    receipt.seconds = time.perf_counter() - started
    return database, receipt


def build(path: Path, settings: Settings, reader: Reader, work: Work, *, force: bool) -> Receipt:
    with _Draft.of(path, work) as draft:
        draft.make_way(force=force)
        return draft.finish(settled(settings, reader, draft.folder), reader)


def build_on_spark(
    path: Path,
    settings: Settings,
    inputs: list[Any],
    options: ReadOptions,
    work: Work,
    *,
    force: bool,
    spark: Any,
    work_dir: Path,
) -> Receipt:
    from luna_db.build.spark import connection, driver, tasks

    # Several tasks share a machine, and each has one core.
    resources = Resources(work.resources.memory or "1GB", work.resources.threads or 1)
    with _Draft.of(path, work) as draft:
        draft.make_way(force=force)
        with driver.run_folder(work_dir, path) as folder, connection.connected(spark) as session:
            run = tasks.Run(folder, settings, resources, driver.CHUNK_BYTES)
            return draft.install(*driver.Driver(session, run, work.progress).build(inputs, options, path))


def add(path: Path, reader: Reader, work: Work, *, allow_duplicates: bool) -> Receipt:
    with _Draft.of(path, work) as draft:
        settings = draft.hold_for_deriving("add")
        reader.options = replace(
            reader.options,
            earlier_texts=read_habits(draft.connection, OLD).text_columns,
            earlier_columns=draft.connection.sql(f"FROM {OLD}.main.documents").columns[3:],
        )
        reader.expect(settings)
        receipt = draft.finish(settings, reader, "true", allow_duplicates=allow_duplicates)
        if not settings.tokens and any(account.attributes is not None for account in receipt.inputs):
            receipt.hints.append("this corpus cuts text by its own unit, so the input's tokens were not counted.")
        return receipt


def remove(path: Path, where: str, work: Work, *, include_holdout: bool, keep_models: bool | None) -> Receipt:
    """`keep_models` settles what becomes of those that learnt from the documents."""
    with _Draft.of(path, work) as draft:
        settings = draft.hold_for_deriving("remove")
        with closing(draft.connection.cursor().execute(f"USE {OLD}")) as connection:
            old = Session(connection, settings)
            old.run(
                f"CREATE TABLE memory.doomed AS SELECT doc_id, _luna_held FROM ({doomed(old, TextOrder(old), where)})"
            )
            [(counted, held_out)] = old.rows("SELECT countif(NOT _luna_held), countif(_luna_held) FROM memory.doomed")
            taught = models.taught_by(old, "memory.doomed")
        if taught and keep_models is None:
            raise LunaError(
                f"{', '.join(taught)} learnt from those documents, and weights can remember text, so nothing was "
                "removed. Add --drop-models to delete what learnt from them, or --keep-models to keep it."
            )
        draft.dropped_models = [] if keep_models else taught
        going = f"SELECT doc_id FROM memory.doomed{'' if include_holdout else ' WHERE NOT _luna_held'}"
        receipt = draft.finish(settings, None, f"doc_id NOT IN ({going})")
        receipt.removed = (counted or 0) + (held_out or 0) * include_holdout
        if taught:
            fate = "kept, and may still recite" if keep_models else "deleted, having learnt from"
            receipt.hints.append(f"{', '.join(taught)}: {fate} the removed documents.")
        if held_out:
            fate = "were removed too" if include_holdout else "stay, because of --no-include-holdout"
            receipt.hints.append(f"the held-out documents that match ({held_out:,}) {fate}.")
        return receipt


def upgrade(path: Path, work: Work, *, index: bool | None, retokenize: bool) -> Receipt:
    with _Draft.of(path, work) as draft:
        settings = draft.hold_old()
        settings = settings.with_index(settings.index or None if index is None else index)
        if retokenize:
            settings.require_documents("--retokenize")
        if retokenize and not settings.rule.subwords:
            settings = replace(settings, rule=replace(Rule.of(settings.unit), capitals=settings.rule.capitals))
        return draft.copy(settings) if settings.counts_only else draft.finish(settings, None, "true")


@contextmanager
def amending(path: Path, work: Work, without: list[str]) -> Iterator[tuple[Session, Path]]:
    """A twin of the file, `without` some models, which takes its place if all goes well; and a scratch folder.

    It is made first, so that a long training does not end at a full disk.
    """
    with _Draft.of(path, work) as draft:
        settings, draft.dropped_models = draft.hold_for_deriving("train"), without
        if (
            without or format_version(draft.connection, OLD) == 1
        ):  # a copy would keep deleted weights in its free blocks
            session, _ = draft.derive(settings, None, "true")
        else:
            session = draft.duplicate(settings)
        yield session, draft.folder
        finishing.close(session)
        draft.swap_in(draft.file)


class _Draft:
    """A new file in the making, under the lock of the path that it will take."""

    def __init__(self, path: Path, folder: Path, connection: DuckDBPyConnection, work: Work) -> None:
        self.connection = connection
        self._path = path
        self.folder, self.file = folder, folder / "draft.duckdb"
        self._work = work
        self._started = time.perf_counter()
        self._old_state: object = None
        self.dropped_models: list[str] = []

    @classmethod
    @contextmanager
    def of(cls, path: Path, work: Work) -> Iterator["_Draft"]:
        if str(path) == "-":
            raise LunaError("a database cannot be standard output. Name its file first, then the inputs.")
        if "?" in str(path.resolve()):
            raise LunaError(f"{path.resolve()} has a question mark, which DuckDB misreads. Choose another path.")
        with (
            workspace(path) as folder,
            closing(engine.connect(folder / "spill", work.resources)) as connection,
        ):
            yield cls(path, folder, connection, work)

    def make_way(self, *, force: bool) -> None:
        if self._path.exists():
            # Before anything else, so that swapped arguments are not met with "use --force".
            self.hold_old()
            if not force:
                raise LunaError(f"{self._path} already exists. Replace it with --force, or extend it with: luna add")

    def hold_old(self) -> Settings:
        """Check that the existing file is ours, and keep it open, so that nobody commits to it and is lost."""
        try:
            engine.attach(self.connection, self._path, OLD)
            settings = read_settings(self.connection, self._path, OLD)
            if log_of(self._path).exists():
                # Fold in the log now: a log and its file cannot be replaced in one step.
                self.connection.execute(f"DETACH {OLD}")
                engine.attach(self.connection, self._path, OLD, write=True)
                self.connection.execute(f"CHECKPOINT {OLD}; DETACH {OLD}")
                engine.attach(self.connection, self._path, OLD)
        except duckdb.ResourceInUseException as error:
            raise LunaError(
                f"{self._path} is open for writing in this process, and replacing it would lose that "
                "connection's changes. Close the connection first."
            ) from error
        self._old_state = self._state()
        return settings

    def hold_for_deriving(self, command: str) -> Settings:
        """The settings for the old file's successor. Format 1 had no choice of an index, so it gets the usual one."""
        settings = self.hold_old()
        settings.require_documents(command)
        return settings.with_index(None) if format_version(self.connection, OLD) == 1 else settings

    def _state(self) -> object:
        if not self._path.exists():
            return None
        status = self._path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, log_of(self._path).exists()

    def _check_old_untouched(self) -> None:
        """A process loses its lock on a file when it closes any handle to it. So lock again, and look."""
        before = self._old_state
        if before is not None and self._state() == before:
            self.connection.execute(f"DETACH {OLD}")
            self.hold_old()
        if self._state() != before:
            raise LunaError(f"another program wrote {self._path} meanwhile, so it was left alone. Try again.")

    def derive(
        self, settings: Settings, reader: Reader | None, keep: str | None, *, allow_duplicates: bool = False
    ) -> tuple[Session, Receipt]:
        """`keep` is a test that chooses the old documents to hand on."""
        session = self._begin(settings)
        kept = Kept.of(session, OLD, keep) if keep else None
        with Jobs(session, self._work.progress) as jobs, flushing(self.file):
            receipt = derive(session, jobs, self.folder, reader, kept, allow_duplicates=allow_duplicates)
            if kept:
                jobs.each("Copying your own tables", [lambda worker: carry_contents(worker, OLD)])
                if stale := models.carry(session, OLD, but=self.dropped_models):
                    receipt.hints.append(f"{', '.join(stale)}: now stale. To learn from today's text, train again.")
            jobs.run("Saving", f"CHECKPOINT {CATALOG}")
        return session, receipt

    def finish(
        self, settings: Settings, reader: Reader | None, keep: str | None = None, *, allow_duplicates: bool = False
    ) -> Receipt:
        session, receipt = self.derive(settings, reader, keep, allow_duplicates=allow_duplicates)
        finishing.close(session)
        return self.install(self.file, receipt)

    def duplicate(self, settings: Settings) -> Session:
        shutil.copyfile(self._path, self.file)
        self._check_old_untouched()
        with self.file.open("rb+") as written:
            os.fsync(written.fileno())
        engine.attach(self.connection, self.file, write=True)
        return Session(self.connection.execute(f"USE {CATALOG}"), settings)

    def copy(self, settings: Settings) -> Receipt:
        """With no text to derive from, the tables stay as they are."""
        session = self._begin(settings)
        receipt = finishing.receipt(session, [], finishing.finish(session, carry_whole(session, OLD)))
        finishing.close(session)
        return self.install(self.file, receipt)

    def _begin(self, settings: Settings) -> Session:
        engine.create(self.connection, self.file)
        return Session(self.connection, settings)

    def install(self, file: Path, receipt: Receipt) -> Receipt:
        """Put a finished file in place, from anywhere."""
        if file.parent != self.folder:
            file = Path(shutil.move(file, self.folder))
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        receipt.path, receipt.size = self._path, file.stat().st_size
        self.swap_in(file)
        receipt.seconds = time.perf_counter() - self._started
        return receipt

    def swap_in(self, file: Path) -> None:
        self._check_old_untouched()
        if self._old_state is not None and engine.LOCKS_BLOCK_RENAMING:
            self.connection.execute(f"DETACH {OLD}")
        # A log that outlived its database would stop the new one from opening.
        log_of(self._path).unlink(missing_ok=True)
        swap(file, self._path)
