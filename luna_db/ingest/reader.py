"""Read every input as documents, and account for each row and file.

This is the one way in for any command that takes text.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.ingest.documents import Account, Block, to_table
from luna_db.ingest.files import File, files
from luna_db.ingest.formats import read_file
from luna_db.ingest.frames import read_frame
from luna_db.ingest.options import ReadOptions, is_frame, listed_inputs
from luna_db.ingest.plain import NAMED_SPLITS


class Reader:
    """`inputs` are paths, data frames or relations; `texts` are the documents themselves."""

    def __init__(self, inputs: Any, texts: Any, options: ReadOptions, database: Path | None = None) -> None:
        self._inputs = listed_inputs(inputs)
        self._texts = [texts] if isinstance(texts, str) else texts
        self._options = options
        self._database = database
        self.accounts: list[Account] = []

    def tables(self, scratch: Path | None = None) -> Iterator[pa.Table]:
        """Tables of `text`, `source` and the input's other columns, in input order."""
        yield from self.unchecked(scratch)
        check_accounts(self.accounts, self._options)

    def unchecked(self, scratch: Path | None = None) -> Iterator[pa.Table]:
        """`tables`, for a reader that has only a part of the inputs."""
        for account, blocks in self._sources(scratch):
            self.accounts.append(account)
            for block in blocks:
                if len(table := to_table(block, account)):
                    yield table

    def _sources(self, scratch: Path | None) -> Iterator[tuple[Account, Iterable[Block]]]:
        for item in self._inputs:
            if isinstance(item, str | os.PathLike | File):
                for file in [item] if isinstance(item, File) else files(item, self._database, scratch):
                    account = Account(file.name, passed_over=file.passed_over)
                    yield account, () if file.passed_over else read_file(file, self._options, account)
            elif is_frame(item):
                yield (account := Account(None)), read_frame(item, self._options, account)
            else:
                raise LunaError(f"cannot read a {type(item).__name__}. Give paths, a data frame or a relation.")
        if is_frame(self._texts):
            yield (account := Account(None)), read_frame(self._texts, self._options, account)
        elif self._texts is not None:
            yield Account(None, "strings"), _string_blocks(self._texts)


def check_accounts(accounts: list[Account], options: ReadOptions) -> None:
    """An option that had no effect is probably a mistake, and would give the wrong documents."""
    split = options.split
    if split and not any(account.read_as.startswith("text") for account in accounts):
        raise LunaError("--split is for plain text, and no input is. In a table, each row is a document.")
    if split and split.strip() not in NAMED_SPLITS and not any(account.separators for account in accounts):
        raise LunaError(f"no line of the input is {split}. Give --split line, paragraph, file or a separator line.")
    if options.text_columns and not any(", text in " in account.read_as for account in accounts):
        raise LunaError(
            "--text-column is for tables, and no input was read as one. Check the column's name, "
            "or name the format with --input-format."
        )
    if not any(account.kept for account in accounts):
        raise LunaError("the input has no documents: it is empty, or holds only blank rows. Give some text.")


def _string_blocks(texts: Iterable[Any]) -> Iterator[Block]:
    if isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        raise LunaError(f"texts must be some strings, not a {type(texts).__name__}. For a dict, pass its values().")
    remaining = iter(texts)
    while batch := list(islice(remaining, 2000)):
        if set(map(type, batch)) != {str}:
            batch = list(map(_as_text, batch))
        yield Block(batch)


def _as_text(value: Any) -> str | None:
    if isinstance(value, pa.Scalar):
        value = value.as_py()
    if isinstance(value, str):
        return str(value)
    if value is None or repr(value) in ("nan", "<NA>"):  # how data frames mark a missing value
        return None
    raise LunaError(f"a document must be a string, and one has the type {type(value).__name__}. Convert it first.")
