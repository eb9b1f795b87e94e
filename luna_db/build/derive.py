"""Fill an empty database from a stream of documents. Every build, addition and removal on one machine ends here."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from luna_db.build import finishing, places
from luna_db.build.counts import write_counts
from luna_db.build.positions import Positions, slice_bytes
from luna_db.build.receipt import Receipt
from luna_db.build.summary import summarise
from luna_db.ingest.documents import numbered, slices
from luna_db.ingest.reader import Reader
from luna_db.ingest.stage import Stage
from luna_db.store.format import write_settings
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import statement


@dataclass(frozen=True)
class Kept:
    """Documents that an existing file hands on, held-out ones included, in the order of their ids."""

    table: str
    last_doc_id: int
    users_definitions: set[str]


def derive(session: Session, jobs: Jobs, folder: Path, reader: Reader | None, kept: Kept | None = None) -> Receipt:
    places.prepare(session, folder)
    stage, positions, size = Stage("memory.staged_"), Positions(jobs, folder), slice_bytes(session, jobs)
    last_doc_id = kept.last_doc_id if kept else 0
    if kept:
        stage.include(session, kept.table)
        for tables in slices(session.texts("doc_id, text", kept.table), size):
            positions.add(tables)
    if reader:
        for tables in slices(numbered(reader.tables(folder), last_doc_id), size):
            last_doc_id += sum(map(len, tables))
            positions.add(tables)
            finishing.stage_texts(stage, tables, session)
    accounts = reader.accounts if reader else []

    written = jobs.start(partial(finishing.write_texts, stage, accounts))
    documents = finishing.require_documents(positions.finish())
    write_settings(session.connection, jobs.settings, last_doc_id, documents, positions.given - documents)
    jobs.run("Numbering tokens", statement("build/dictionary"))
    rows = positions.write(documents)
    write_counts(jobs, rows, session.value("SELECT count(*) FROM memory.dictionary"), folder)

    hints: list[str] = []

    def finish(worker: Session) -> None:
        written.result()
        hints.extend(finishing.finish(worker, kept.users_definitions if kept else set()))

    summarise(jobs, rows, then=finish)
    places.release(session, folder)
    return finishing.receipt(session, accounts, hints)
