"""What executors run: the steps of a local build, each on a chunk of the documents.

Every attempt writes files under names of its own, and returns them. Spark hands the driver one result for each
task, so whatever a failed or duplicate attempt wrote is never read.
"""

import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from luna_db.build import finishing
from luna_db.build.counts import rewrite_counts, write_counts
from luna_db.build.positions import Positions, slice_bytes
from luna_db.build.receipt import Receipt
from luna_db.build.summary import keep_pruned, keep_repeats
from luna_db.errors import LunaError
from luna_db.ingest.documents import Account, numbered, slices
from luna_db.ingest.metadata import Metadata
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader
from luna_db.settings import Settings
from luna_db.store import engine
from luna_db.store.engine import Resources
from luna_db.store.format import write_settings
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import id_columns, literal, parquet, statement
from luna_db.version import VERSION


@dataclass(frozen=True)
class Chunk:
    file: Path
    documents: int
    # How many documents come before it.
    after: int = 0

    def tables(self) -> Iterator[pa.Table]:
        def read() -> Iterator[pa.Table]:
            with pa.OSFile(str(self.file)) as source:
                while source.tell() < source.size():
                    yield pa.ipc.open_stream(source).read_all()

        return numbered(read(), self.after)


@dataclass(frozen=True)
class Run:
    """What every task of one build knows."""

    folder: Path
    settings: Settings
    resources: Resources
    chunk_bytes: int
    version: str = VERSION

    def fresh(self, suffix: str = "") -> Path:
        if self.version != VERSION:
            raise LunaError(f"an executor has luna-db {VERSION}, and the driver {self.version}. Install one version.")
        if not self.folder.is_dir():
            raise LunaError(f"an executor cannot see {self.folder}. Mount --work-dir at one path on every machine.")
        return self.folder / f"{uuid.uuid4().hex}{suffix}"

    @contextmanager
    def _engine(self, settings: Settings, *, on_disk: bool = False) -> Iterator[tuple[Session, Jobs, Path]]:
        with (
            tempfile.TemporaryDirectory(prefix="luna-") as name,
            closing(engine.connect(Path(name, "spill"), self.resources)) as connection,
        ):
            engine.create(connection, Path(name, "draft.duckdb") if on_disk else None)
            session = Session(connection, settings)
            session.run("CREATE SCHEMA _luna")
            with Jobs(session, None) as jobs:
                yield session, jobs, Path(name)

    @contextmanager
    def _tokenised(self, chunk: Chunk) -> Iterator[tuple[Session, Jobs, Path, Positions]]:
        with self._engine(replace(self.settings, min_count=1, counts_only=False)) as (session, jobs, folder):
            positions = Positions(jobs, folder)
            for tables in slices(chunk.tables(), slice_bytes(jobs)):
                positions.add(tables)
            yield session, jobs, folder, positions

    def _saved(self, session: Session, query: str) -> Path:
        session.run(f"COPY ({query}) TO {literal(str(file := self.fresh('.parquet')))} (FORMAT parquet)")
        return file

    def read(self, inputs: Iterable[object], options: ReadOptions) -> tuple[list[Chunk], list[Account]]:
        self.fresh()
        reader, chunks = Reader(inputs, None, options), []
        for tables in slices(reader.unchecked(), self.chunk_bytes, soon=False):
            with pa.OSFile(str(file := self.fresh(".arrow")), "wb") as sink:
                for table in tables:
                    with pa.ipc.new_stream(
                        sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
                    ) as writer:
                        writer.write_table(table)
            chunks.append(Chunk(file, sum(map(len, tables))))
        return chunks, reader.accounts

    def tokens(self, chunk: Chunk) -> tuple[Path, int]:
        """The chunk's types, and how many of its documents are not held out."""
        with self._tokenised(chunk) as (session, _, _, positions):
            documents = positions.finish()
            query = "SELECT token, sum(documents)::BIGINT AS documents FROM memory.slice_tokens GROUP BY token"
            return self._saved(session, query), documents

    def dictionary(self, tokens: list[Path]) -> tuple[Path, int]:
        with self._engine(self.settings) as (session, _, _):
            session.run(f"CREATE VIEW memory.slice_tokens AS FROM {parquet(tokens)}")
            session.run(statement("build/dictionary"))
            return self._saved(session, "FROM memory.dictionary"), session.value(
                "SELECT count(*) FROM memory.dictionary"
            )

    def count(self, chunk: Chunk, dictionary: Path, types: int, documents: int) -> dict[str, Path]:
        with self._tokenised(chunk) as (session, jobs, folder, positions):
            positions.finish()
            session.run(f"CREATE VIEW memory.dictionary AS FROM {parquet([dictionary])}")
            write_counts(jobs, positions.write(documents), types, folder)
            tables = {f"counts_{n}": f"{id_columns(n)}, count" for n in self.settings.orders}
            tables |= {} if self.settings.counts_only else {"positions": "*", "spans": "*"}
            return {name: self._saved(session, f"SELECT {what} FROM _luna.{name}") for name, what in tables.items()}

    def assemble(
        self,
        chunks: list[Chunk],
        accounts: list[Account],
        metadata: Metadata | None,
        documents: int,
        tables: dict[str, list[Path]],
    ) -> tuple[Path, Receipt]:
        """Load the Parquet files into the usual schema."""
        settings, given = self.settings, chunks[-1].after + chunks[-1].documents
        with self._engine(settings, on_disk=True) as (session, jobs, folder):
            stage = finishing.new_stage(session)
            for chunk in chunks if settings.text_tables else ():
                for part in slices(chunk.tables(), session.room // 25):
                    finishing.stage_texts(stage, part, session)
            hints = finishing.write_texts(stage, accounts, metadata, None, session)
            write_settings(session.connection, settings, given, documents, given - documents)
            _load(session, jobs, tables, folder)
            receipt = finishing.receipt(session, accounts, hints + finishing.finish(session, set()))
            finishing.close(session)
            return Path(shutil.move(folder / "draft.duckdb", self.fresh(".duckdb"))), receipt


def _load(session: Session, jobs: Jobs, tables: dict[str, list[Path]], folder: Path) -> None:
    settings = session.settings
    for name, files in tables.items():
        session.run(f"CREATE VIEW memory.{name} AS FROM {parquet(files)}")
    session.run(statement("build/orders"))
    for n in settings.orders:
        session.run(statement("build/order_summary", n=n, notable=f"FROM memory.notable_{n}"))
        if settings.pruned:
            session.run(keep_pruned(f"memory.pruned_{n}", n, settings))
        elif n < settings.order:
            session.run(keep_repeats(f"memory.repeats_{n}", n, settings))
    if not settings.pruned:
        rewrite_counts(jobs, "memory.counts_", session.value("SELECT count(*) FROM memory.dictionary"), folder)
    session.run(statement("build/types", whole="_luna."))
    session.run("CREATE TABLE _luna.edges AS FROM memory.edges ORDER BY w1, w2")
    if not settings.counts_only:
        session.run("CREATE TEMP VIEW encoded AS FROM memory.positions")
        session.run(statement("build/positions", text="_luna."))
        # Each chunk numbered its own rows from 0.
        start = "(sum(tokens + 1) OVER (ROWS UNBOUNDED PRECEDING) - tokens - 1)::BIGINT AS start"
        session.run(f"CREATE TEMP VIEW weighed AS SELECT * REPLACE ({start}) FROM memory.spans")
        session.run(statement("build/spans", text="_luna."))
