"""Read every input as documents, and account for each row and file.

This is the one way in for any command that takes text.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.ingest import token_lists
from luna_db.ingest.documents import Account, Block, to_table
from luna_db.ingest.files import File, files
from luna_db.ingest.formats import Formats
from luna_db.ingest.frames import read_frame
from luna_db.ingest.isolation import Isolation
from luna_db.ingest.options import ReadOptions, is_frame, listed_inputs
from luna_db.ingest.plain import NAMED_SPLITS
from luna_db.settings import Settings


class Reader:
    """`inputs` are paths, data frames or relations; `texts` are the documents themselves."""

    def __init__(self, inputs: Any, texts: Any, options: ReadOptions, database: Path | None = None) -> None:
        self._inputs = listed_inputs(inputs)
        self._texts = [texts] if isinstance(texts, str) else texts
        self._database = database
        self.options = options
        self.accounts: list[Account] = []
        # A column to read as an input's tokens, if it has one.
        self.likely_tokens: str | None = None
        self._formats: Formats | None = None
        self._begun: Iterator[tuple[Account, Block]] | None = None

    def peek(self, scratch: Path) -> Account | None:
        """Start reading, and give the first input that has any rows."""
        first = list(islice(blocks := self.blocks(scratch), 1))
        self._begun = chain(first, blocks)
        return first[0][0] if first else None

    def expect(self, settings: Settings) -> None:
        """From here on, every input must have the tokens and attributes that a corpus does."""
        earlier = not self.options.attributes
        self.options = replace(
            self.options, tokens=settings.tokens, attributes=settings.attributes, earlier_attributes=earlier
        )
        if self._formats:
            self._formats.options = self.options

    def tables(self, scratch: Path | None = None, described: Iterable[str] = ()) -> Iterator[pa.Table]:
        """Tables of `text`, the file's name and the input's other columns, in input order."""
        yield from self.unchecked(scratch)
        check_accounts(self.accounts, self.options, described)

    def unchecked(self, scratch: Path | None = None) -> Iterator[pa.Table]:
        """`tables`, for a reader that has only a part of the inputs."""
        told = self.options.column_types
        for account, block in self._begun or self.blocks(scratch):
            if self.options.tokens:
                token_lists.settle(block, account, self.options)
            elif self.likely_tokens and token_lists.holds_words(block, self.likely_tokens):
                token_lists.settle(block, account, replace(self.options, tokens=self.likely_tokens, attributes=()))
            elif self.options.keeps_tokens and account.attributes is not None:
                raise LunaError(
                    f"{account.name} has its own tokens, which are kept only if every input has, and not on Spark. "
                    "Build it apart from the others, or have its text cut again with --unit word."
                )
            if len(table := to_table(block, account, told)):
                yield table

    def blocks(self, scratch: Path | None) -> Iterator[tuple[Account, Block]]:
        with closing(Isolation()) as isolation:
            self._formats = Formats(self.options, isolation)
            for account, blocks in self._sources(self._formats, scratch):
                self.accounts.append(account)
                yield from ((account, block) for block in blocks)

    def _sources(self, formats: Formats, scratch: Path | None) -> Iterator[tuple[Account, Iterable[Block]]]:
        for item in self._inputs:
            if isinstance(item, str | os.PathLike | File):
                sheet = self.options.metadata_path
                for file in [item] if isinstance(item, File) else files(item, self._database, scratch, sheet):
                    yield from formats.read(file)
            elif is_frame(item):
                yield (account := Account(None)), read_frame(item, self.options, account)
            else:
                raise LunaError(f"cannot read a {type(item).__name__}. Give paths, a data frame or a relation.")
        if is_frame(self._texts):
            yield (account := Account(None)), read_frame(self._texts, self.options, account)
        elif self._texts is not None:
            yield Account(None, "strings"), _string_blocks(self._texts)


def check_accounts(accounts: list[Account], options: ReadOptions, described: Iterable[str] = ()) -> None:
    """An option that had no effect is probably a mistake. `described` are the columns that metadata will add."""
    split = options.split
    if split and not any(account.is_prose for account in accounts):
        raise LunaError("--split is for plain text and documents, and no input is. In a table, each row is a document.")
    if split and split.strip() not in NAMED_SPLITS and not any(account.separators for account in accounts):
        raise LunaError(f"no line of the input is {split}. Give --split line, paragraph, file or a separator line.")
    if options.text_columns and not any(account.text_columns for account in accounts):
        raise LunaError(
            "--text-column is for tables, and no input was read as one. Check the column's name, "
            "or name the format with --input-format."
        )
    if not any(account.kept for account in accounts):
        raise LunaError("the input has no documents: it is empty, or holds only blank rows. Give some text.")
    columns = {name.lower() for name in {*described}.union(*(account.columns for account in accounts))}
    for name in sorted(options.column_types.keys() - columns):
        others = f"Beside the text, there are: {', '.join(sorted(columns)[:30])}" if columns else "There is only text"
        raise LunaError(f"--column-type names {name}, and no input has that column. {others}.")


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
