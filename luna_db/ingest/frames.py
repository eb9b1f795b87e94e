"""Read typed tables: Parquet files, data frames and DuckDB relations. All arrive as Arrow batches."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.errors import LunaError
from luna_db.ingest import documents
from luna_db.ingest.columns import distinct_names, text_places
from luna_db.ingest.documents import Account, Block
from luna_db.ingest.files import File
from luna_db.ingest.forms import flat, joined
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.records import Records

_STAND_INS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary(), pa.float16(): pa.float32()}


def read_parquet(file: File, options: ReadOptions, account: Account) -> Iterator[Block]:
    with file.seekable() as path, path.open("rb") as stream:
        try:
            yield from _blocks("Parquet", _parquet_batches(stream, account), options, account)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise LunaError(
                f"{file.name} is not a whole Parquet file ({error}). Export or download it again."
            ) from error


def _parquet_batches(stream: Any, account: Account) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet as pq  # slow to import, and seldom needed

    whole = pq.read_metadata(stream)
    for number in range(whole.num_row_groups):
        group = whole.row_group(number)
        row_bytes = max(group.total_byte_size // max(group.num_rows, 1), 1)
        if row_bytes > 4 * documents.MAX_DOCUMENT_CHARACTERS:
            raise documents.too_large(account.name)
        # The sizes count a repeated value once, so such columns stay coded until their rows have been weighed.
        chunks = map(group.column, range(group.num_columns))
        coded = [one.path_in_schema for one in chunks if one.has_dictionary_page and one.physical_type == "BYTE_ARRAY"]
        parquet = pq.ParquetFile(
            stream,
            metadata=whole,
            read_dictionary=coded,
            page_checksum_verification=True,
            arrow_extensions_enabled=True,
        )
        rows = min(max(documents.BLOCK_CHARACTERS // row_bytes, 1), 10_000)
        yield from parquet.iter_batches(rows, row_groups=[number])


def read_frame(frame: Any, options: ReadOptions, account: Account) -> Iterator[Block]:
    try:
        yield from _blocks("table", pa.RecordBatchReader.from_stream(frame), options, account)
    except (pa.ArrowException, duckdb.Error, ValueError) as error:
        raise LunaError(f"the table cannot be read: {error}. Give each column one name and one type.") from error


def _blocks(kind: str, batches: Iterable[pa.RecordBatch], options: ReadOptions, account: Account) -> Iterator[Block]:
    records, places = Records(kind, options, account), None
    account.read_as = "empty table"
    for batch in (piece for whole in batches for piece in _pieces(whole)):
        columns, names = list(map(_plain, batch.columns)), batch.schema.names
        if places is None:
            places = _text_places(batch, records, options, account)
            account.as_table(kind, account.text_columns or (names[place] for place in places))
        if any(path[1:] for path in records.paths or ()):
            for texts, forms, others in records.split(batch.to_pylist()):
                yield Block(texts, forms, {name: pa.array(values) for name, values in others.items()})
            continue
        # A chat's messages stay as a column.
        kept = [place for place, values in enumerate(columns) if place not in places or values.type.num_fields]
        named = dict(zip(kept, distinct_names(((place, names[place]) for place in kept), account.renamed), strict=True))
        parts = [_texts(columns[place], names[place], records, account) for place in places]
        yield Block(*joined(parts, flat(names, places, named)), {name: columns[place] for place, name in named.items()})


def _text_places(batch: pa.RecordBatch, records: Records, options: ReadOptions, account: Account) -> list[int]:
    names = batch.schema.names
    # pandas saves an unnamed index as a column, which must not stop "the only column" from being found.
    named = [place for place, name in enumerate(names) if not name.startswith("__index_level_")]
    if not any(field.type.num_fields for field in batch.schema):
        return [named[at] for at in text_places([names[place] for place in named], options, account.name)]
    # Only text, lists and objects matter here, and not every other value can be made a Python one.
    sample = [
        values[:100].to_pylist() if values.type.num_fields or _is_text(values.type) else [None] * len(values[:100])
        for values in map(_plain, batch.select(named).columns)
    ]
    rows = [dict(zip((names[place] for place in named), row, strict=True)) for row in zip(*sample, strict=True)]
    return [names.index(path[0]) for path in records.choose(rows)]


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _pieces(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Runs of rows that take about a block each, once they are decoded."""
    blocks = sum(map(_weights, batch.columns), np.zeros(len(batch))).cumsum() // documents.BLOCK_CHARACTERS
    cuts = sorted({0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(batch)})
    return (batch.slice(start, stop - start) for start, stop in pairwise(cuts))


def _weights(values: pa.Array) -> Any:
    """About how many bytes each value takes."""
    weights = np.full(len(values), 8)
    if pa.types.is_dictionary(values.type):
        return np.hstack([_weights(values.dictionary), 0])[values.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
    if pa.types.is_struct(values.type):
        return sum(map(_weights, values.flatten()), weights)
    if hasattr(values, "offsets"):
        offsets = values.offsets.to_numpy()
        inside = _weights(values.values[offsets[0] : offsets[-1]])
        return np.diff(np.hstack([0, inside.cumsum()])[offsets - offsets[0]])
    if _is_text(values.type):
        weights += pc.binary_length(values).fill_null(0).to_numpy()
        return weights
    return np.full(len(values), values.nbytes // max(len(values), 1))


def _plain(values: pa.Array) -> pa.Array:
    """The same values in a layout that Arrow can filter and DuckDB can store."""
    if pa.types.is_dictionary(values.type):
        return _plain(values.dictionary).take(values.indices)
    kind = _plain_type(values.type)
    # A slice of lists shares its items with the whole, and a cast would decode them all.
    return values if kind == values.type else pa.concat_arrays([values]).cast(kind)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_plain_type(kind.key_type), _plain_type(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(kind.value_field.with_type(_plain_type(kind.value_type)))
    if pa.types.is_decimal256(kind):
        return pa.string()  # wider than any number of DuckDB's
    return next((new for old, new in _STAND_INS.items() if kind == old), kind)


def _texts(values: pa.Array, name: str, records: Records, account: Account) -> list[str | None]:
    if values.type.num_fields:
        return [records.text_of(value, name, number) for number, value in enumerate(values.to_pylist())]
    try:
        texts: list[str | None] = values.cast(pa.large_string()).to_pylist()
    except pa.ArrowException as error:
        raise LunaError(
            f"the column {name} of {account.name} holds {values.type}, not text. Choose another with --text-column."
        ) from error
    return texts
