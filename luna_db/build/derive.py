"""Fill an empty database from a stream of documents. Every build, addition and removal on one machine ends here."""

from functools import partial
from pathlib import Path

from luna_db.build import finishing, places
from luna_db.build.annotation import write_attributes
from luna_db.build.counts import write_counts
from luna_db.build.kept import Kept
from luna_db.build.positions import Positions, slice_bytes
from luna_db.build.receipt import Receipt
from luna_db.build.suffixes import MOST_POSITIONS, Suffixes
from luna_db.build.summary import summarise
from luna_db.errors import LunaError
from luna_db.ingest.documents import numbered, slices
from luna_db.ingest.metadata import Metadata
from luna_db.ingest.reader import Reader
from luna_db.store.format import write_settings
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import statement


def derive(
    session: Session,
    jobs: Jobs,
    folder: Path,
    reader: Reader | None,
    kept: Kept | None = None,
    *,
    allow_duplicates: bool = False,
) -> Receipt:
    metadata = Metadata.of(reader.options, folder) if reader else None
    places.prepare(session, folder)
    stage, positions, size = finishing.new_stage(session), Positions(jobs, folder), slice_bytes(jobs)
    last_doc_id = kept.last_doc_id if kept else 0
    if kept:
        stage.keep(session, kept.table)
        columns = session.settings.counted_columns
        runs = (f"(SELECT doc_id, {columns} FROM {kept.table} WHERE {run} ORDER BY doc_id)" for run in stage.runs)
        for tables in slices((table for run in runs for table in session.texts("*", run)), size):
            positions.add(tables)
    if reader:
        arriving = reader.tables(folder, metadata.table.column_names if metadata else ())
        for tables in slices(numbered(arriving, last_doc_id), size):
            last_doc_id += sum(map(len, tables))
            positions.add(tables)
            finishing.stage_texts(stage, tables, session)
    accounts = reader.accounts if reader else []
    if kept and reader:
        kept.count_repeats(session, stage.tables, accounts, allowed=allow_duplicates)

    if stage.cuts:  # large rows are written with checkpoints, which nothing else may be in the way of
        positions.finish()
    written = jobs.start(partial(finishing.write_texts, stage, accounts, metadata, kept))
    jobs.finish("Writing documents", [written] if stage.cuts else [])
    documents = finishing.require_documents(positions.finish())
    write_settings(session.connection, jobs.settings, last_doc_id, documents, positions.given - documents)
    jobs.run("Numbering tokens", statement("build/dictionary"))
    rows = positions.write(documents)
    if written.done():
        written.result()  # a column that does not fit need not wait for the counting
    if jobs.settings.index and rows > MOST_POSITIONS:
        raise LunaError(f"an index holds up to {MOST_POSITIONS:,} tokens, and this corpus has more. Add --no-index.")
    suffixes = Suffixes(session, rows, folder) if jobs.settings.index else None
    write_counts(jobs, rows, session.value("SELECT count(*) FROM memory.dictionary"), folder, suffixes)
    indexing = [jobs.start(suffixes.write)] if suffixes else []

    hints: list[str] = []

    def finish(worker: Session) -> None:
        hints.extend(written.result())
        write_attributes(worker)
        hints.extend(finishing.finish(worker, kept.users_definitions if kept else set()))

    summarise(jobs, rows, then=finish)
    jobs.finish("Indexing", indexing)
    places.release(session, folder)
    return finishing.receipt(session, accounts, hints)
