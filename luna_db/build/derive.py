"""Fill an empty database from a stream of documents. Every way of making or changing a file ends here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from luna_db.build.counts import write_counts
from luna_db.build.positions import Positions
from luna_db.build.publish import publish
from luna_db.build.receipt import Receipt
from luna_db.build.stage import Stage
from luna_db.errors import LunaError
from luna_db.ingest.reader import Reader
from luna_db.store.format import write_settings
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import statement

SLICE_BYTES = 8_000_000


@dataclass(frozen=True)
class Kept:
    """Documents that an existing file hands on, with their ids."""

    table: str
    last_doc_id: int


def derive(session: Session, jobs: Jobs, folder: Path, reader: Reader | None, kept: Kept | None = None) -> Receipt:
    session.run("CREATE SCHEMA IF NOT EXISTS _luna")
    stage, positions = Stage(), Positions(jobs, folder)
    done = 0

    def tokenise(tables: list[pa.Table]) -> None:
        nonlocal done
        positions.add(pa.concat_tables(table.select(["doc_id", "text"]) for table in tables))
        done += sum(map(len, tables))
        jobs.progress("Reading documents", done, None)

    if kept:
        stage.include(session, kept.table)
        with session.relation(f"SELECT doc_id, text FROM {kept.table}").to_arrow_reader(2048) as batches:
            for tables in _slices(pa.table(batch) for batch in batches):
                tokenise(tables)
    last_doc_id = kept.last_doc_id if kept else 0
    for tables in _slices(reader.tables(folder) if reader else ()):
        for number, table in enumerate(tables):
            tables[number] = table.add_column(0, "doc_id", [np.arange(1, len(table) + 1) + last_doc_id])
            last_doc_id += len(table)
        tokenise(tables)
        stage.add(session, tables)
    accounts = reader.accounts if reader else []
    if reader and not any(account.kept for account in accounts):
        raise LunaError("the input has no documents: it is empty, or holds only blank rows. Give some text.")

    documents = jobs.start(stage.write)
    write_counts(jobs, positions.write())
    jobs.finish("Writing documents", [documents])
    write_settings(session.connection, jobs.settings, last_doc_id)
    jobs.each("Adding views and macros", [publish])
    jobs.run("Adding views and macros", "DROP TABLE memory.dictionary")

    orders = session.rows("SELECT total, distinct_ngrams FROM _luna.orders ORDER BY ngram_order")
    receipt = Receipt(jobs.settings, done, orders[0][0], [distinct for _, distinct in orders], accounts)
    if jobs.settings.spaced and session.value(statement("build/unspaced")):
        receipt.hints.append(
            "this text seems to put no spaces between words, so whole phrases became tokens. Build with --unit char."
        )
    return receipt


def _slices(tables: Iterable[pa.Table]) -> Iterator[list[pa.Table]]:
    """Regroup tables of any size into slices of about equal work."""
    gathered: list[pa.Table] = []
    size = 0
    for whole in tables:
        pieces = -(-whole["text"].nbytes // SLICE_BYTES)
        rows = -(-len(whole) // max(pieces, 1))
        for start in range(0, len(whole), max(rows, 1)):
            gathered.append(whole.slice(start, rows))
            size += gathered[-1].nbytes
            if size >= SLICE_BYTES:
                yield gathered
                gathered, size = [], 0
    if gathered:
        yield gathered
