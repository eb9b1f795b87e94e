"""Check the list columns that give a document its tokens and their attributes, and make each a list of strings."""

import ast
import json
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.display import plural
from luna_db.errors import LunaError
from luna_db.ingest.documents import Account, Block, normalised, strings
from luna_db.ingest.options import ReadOptions


def settle(block: Block, account: Account, options: ReadOptions) -> None:
    """Rows with no text will be skipped, so they may hold anything."""
    assert options.tokens is not None
    filled = np.array([bool(text and text.strip()) for text in block.texts], bool)
    spelled, lengths = {name.lower(): name for name in block.columns}, None

    def fault(row: Any, what: str) -> LunaError:
        return LunaError(f"{account.name}, row {account.read + int(row) + 1}, has {what}")

    for name in (options.tokens, *options.attributes) if filled.any() else ():
        if name not in spelled:
            others = f"Beside its text, it has {', '.join(list(block.columns)[:30])}" if spelled else "It has only text"
            raise LunaError(
                f"{account.name} has no list column {name}, and in this corpus every document has one. {others}."
            )
        block.untyped.pop(spelled[name], None)
        values = block.columns[spelled[name]]
        if not hasattr(values, "offsets") or pa.types.is_map(values.type) or values.type.value_type.num_fields:
            cells = values.to_pylist()
            if values.type == pa.json_():
                cells = [cell and json.loads(cell) for cell in cells]
            cells = [_listed(cell) if kept else [] for cell, kept in zip(cells, filled, strict=True)]
            if None in cells:
                raise fault(cells.index(None), f"no list of words in {name}. Write it as JSON, or with spaces between.")
            values = pa.array(cells, pa.list_(pa.string()))
        block.columns[spelled[name]] = values = _normalised(values.cast(pa.list_(pa.string())), account)
        sizes = pc.list_value_length(values).fill_null(0).to_numpy()
        if lengths is None:
            lacking = sizes == 0
            lacking[pc.list_parent_indices(values).filter(values.flatten().is_null()).to_numpy()] = True
            for row in np.flatnonzero(lacking & filled)[:1]:
                raise fault(row, f"text, but {name} is empty or holds a null. Give its tokens, or remove the row.")
            lengths = sizes
        for row in np.flatnonzero((sizes != lengths) & filled)[:1]:
            raise fault(
                row, f"{plural(lengths[row], 'token')}, but {sizes[row]:,} in {name}. Give one value for each token."
            )


def holds_words(block: Block, name: str) -> bool:
    """Whether there is such a column, and it is not one of numbers, as a count of words would be."""
    columns = (values for spelled, values in block.columns.items() if spelled.lower() == name)
    return any(not str(cell or 0).strip().isdigit() for values in columns for cell in values.to_pylist())


def _listed(cell: Any) -> list[str | None] | None:
    """A cell of text holds a list as JSON or Python writes one, or else words between spaces."""
    if isinstance(cell, str) and not ((cell := cell.strip()).startswith("[") and cell.endswith("]")):
        return list(cell.split())
    # numpy writes no commas, and Python would join those strings into one.
    for parse in (
        (json.loads, ast.literal_eval) if isinstance(cell, str) and "' '" not in cell.replace(", ' '", "") else ()
    ):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            cell = parse(cell)
            break
    if cell is None:
        return []
    if not isinstance(cell, list | tuple) or any(isinstance(item, list | tuple | dict) for item in cell):
        return None
    return [None if item is None else str(item) for item in cell]


def _normalised(lists: pa.Array, account: Account) -> pa.Array:
    coded = lists.flatten().dictionary_encode()
    values = strings(normalised(coded.dictionary.to_pylist(), trim=False), account.name).take(coded.indices)
    sizes = pc.list_value_length(lists).fill_null(0).to_numpy()
    return pa.ListArray.from_arrays(np.insert(sizes.cumsum(dtype=np.int32), 0, 0), values)
