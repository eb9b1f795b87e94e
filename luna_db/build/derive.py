"""Fill an empty database from a stream of documents. Every way of making or changing a file ends here."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

from luna_db.build.counts import write_counts
from luna_db.build.positions import Positions
from luna_db.build.publish import comment, publish
from luna_db.build.receipt import Receipt
from luna_db.errors import LunaError
from luna_db.ingest.documents import numbered, slices
from luna_db.ingest.reader import Reader
from luna_db.ingest.stage import Stage
from luna_db.store.format import write_settings
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import identifier, statement

SLICE_BYTES = 8_000_000


@dataclass(frozen=True)
class Kept:
    """Documents that an existing file hands on, held-out ones included, in the order of their ids."""

    table: str
    last_doc_id: int
    users_definitions: set[str]


def derive(session: Session, jobs: Jobs, folder: Path, reader: Reader | None, kept: Kept | None = None) -> Receipt:
    settings = jobs.settings
    session.run("CREATE SCHEMA IF NOT EXISTS _luna")
    stage, positions = Stage("memory.staged_"), Positions(jobs, folder)
    # Tokenising takes some twenty times the size of a slice, on each core.
    slice_bytes, seen = min(SLICE_BYTES, session.room // (25 * jobs.threads)), 0

    def tokenise(tables: list[pa.Table]) -> None:
        nonlocal seen
        positions.add(pa.concat_tables(table.select(["doc_id", "text"]) for table in tables))
        seen += sum(map(len, tables))
        jobs.progress("Reading documents", seen, None)

    last_doc_id = kept.last_doc_id if kept else 0
    if kept:
        stage.include(session, kept.table)
        for tables in slices(session.texts("doc_id, text", kept.table), slice_bytes):
            tokenise(tables)
    if reader:
        for tables in slices(numbered(reader.tables(folder), last_doc_id), slice_bytes):
            last_doc_id += sum(map(len, tables))
            tokenise(tables)
            stage.add(session, tables)

    written = jobs.start(partial(_write_documents, stage))
    row_ids = positions.write()
    documents = session.value("SELECT count(*) FROM _luna.spans")
    if not documents:
        raise LunaError(
            "--holdout set every document aside, and left none to count. Give more text or a smaller share."
        )
    write_settings(session.connection, settings, last_doc_id, seen - documents)

    hints = []

    def finish(worker: Session) -> None:
        written.result()
        publish(worker, kept.users_definitions if kept else set())
        if settings.spaced and worker.value(statement("build/unspaced")):
            hints.append(
                "this text seems to have no spaces between words, so phrases became tokens. Build with --unit char."
            )

    write_counts(jobs, row_ids, then=finish)

    orders = session.rows("SELECT total, distinct_ngrams FROM _luna.orders ORDER BY ngram_order")
    ngrams = [distinct for _, distinct in orders]
    accounts = reader.accounts if reader else []
    return Receipt(settings, documents, orders[0][0], ngrams, accounts, seen - documents, hints=hints)


def _write_documents(stage: Stage, session: Session) -> None:
    staged, types = stage.union(session)
    other_columns = "".join(f", {identifier(name)} {kind}" for name, kind in types.items())
    for table in session.settings.text_tables:
        text = statement(f"build/{table}", other_columns=other_columns, staged=staged)
        session.run(text)
        comment(session, "TABLE", table, text)
    for table in stage.tables:
        session.run(f"DROP TABLE {table}")
