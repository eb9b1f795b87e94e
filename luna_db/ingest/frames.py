"""Read typed tables: Parquet files, data frames and DuckDB relations. All arrive as Arrow batches."""

from collections.abc import Iterable, Iterator
from typing import Any

import duckdb
import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.ingest import documents
from luna_db.ingest.columns import distinct_names, joined, text_places
from luna_db.ingest.documents import Account, Block
from luna_db.ingest.files import File
from luna_db.ingest.options import ReadOptions


def read_parquet(file: File, options: ReadOptions, account: Account) -> Iterator[Block]:
    import pyarrow.parquet as pq  # slow to import, and seldom needed

    with file.open() as stream:
        try:
            parquet = pq.ParquetFile(stream, page_checksum_verification=True, arrow_extensions_enabled=True)
            yield from _blocks("Parquet", parquet.schema_arrow, _parquet_batches(parquet, account), options, account)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise LunaError(
                f"{file.name} is not a whole Parquet file ({error}). Export or download it again."
            ) from error


def _parquet_batches(parquet: Any, account: Account) -> Iterator[pa.RecordBatch]:
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        row_bytes = max(group.total_byte_size // max(group.num_rows, 1), 1)
        if row_bytes > 4 * documents.MAX_DOCUMENT_CHARACTERS:
            raise documents.too_large(account.name)
        rows = min(max(documents.BLOCK_CHARACTERS // row_bytes, 1), 10_000)
        yield from parquet.iter_batches(rows, row_groups=[number])


def read_frame(frame: Any, options: ReadOptions, account: Account) -> Iterator[Block]:
    try:
        batches = pa.RecordBatchReader.from_stream(frame)
        yield from _blocks("table", batches.schema, batches, options, account)
    except (pa.ArrowException, duckdb.Error, ValueError) as error:
        raise LunaError(f"the table cannot be read: {error}. Give each column one name and one type.") from error


def _blocks(
    kind: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch], options: ReadOptions, account: Account
) -> Iterator[Block]:
    # pandas saves an unnamed index as a column, which must not stop "the only column" from being found.
    named = [place for place, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    places = [named[at] for at in text_places([schema.names[place] for place in named], options, account.name)]
    others = [place for place in range(len(schema)) if place not in places]
    names = distinct_names(((place, schema.names[place]) for place in others), account.renamed)
    account.read_as = f"{kind}, text in {' + '.join(schema.names[place] for place in places)}"
    for whole in batches:
        rows = max(len(whole) * documents.BLOCK_CHARACTERS // max(whole.nbytes, 1), 1)
        for start in range(0, len(whole), rows):
            batch = whole.slice(start, rows)
            texts = joined([_texts(batch.column(place), schema.names[place], account) for place in places])
            yield Block(texts, {name: _plain(batch.column(place)) for name, place in zip(names, others, strict=True)})


def _plain(values: pa.Array) -> pa.Array:
    """The same values in a layout that Arrow can filter and DuckDB can store."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(pa.dictionary(values.type.index_type, _plain(values.dictionary).type)).dictionary_decode()
    stand_ins = {
        pa.string_view(): pa.large_string(),
        pa.binary_view(): pa.large_binary(),
        pa.float16(): pa.float32(),
    }
    return next((values.cast(new) for old, new in stand_ins.items() if values.type == old), values)


def _texts(values: pa.Array, name: str, account: Account) -> list[str | None]:
    try:
        texts: list[str | None] = _plain(values).cast(pa.large_string()).to_pylist()
    except pa.ArrowException as error:
        raise LunaError(
            f"the column {name} of {account.name} holds {values.type}, not text. Choose another with --text-column."
        ) from error
    return texts
