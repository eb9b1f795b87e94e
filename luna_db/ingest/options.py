"""How to read inputs. Every command that takes text takes these."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from luna_db.errors import LunaError, require_choice
from luna_db.store.spellings import DATES, NUMBERS
from luna_db.store.workspace import user_path

FORMATS = ("text", "csv", "tsv", "json", "parquet", "html", "markdown", "tei", "srt", "vtt", "conllu", "vertical")
COLUMN_TYPES = ("text", *DATES, *NUMBERS)


class Reading(TypedDict, total=False):
    """`ReadOptions` as keyword arguments."""

    split: str | None
    text_column: str | Sequence[str] | None
    column_type: str | Sequence[str] | Mapping[str, str] | None
    input_format: str | None
    encoding: str
    encoding_errors: str
    header: bool
    multiline_cells: bool | None


@dataclass(frozen=True)
class ReadOptions:
    split: str | None = None
    text_column: str | Sequence[str] | None = None
    column_type: str | Sequence[str] | Mapping[str, str] | None = None
    input_format: str | None = None
    encoding: str = "utf-8"
    encoding_errors: str = "strict"
    header: bool = True
    multiline_cells: bool | None = None
    # A table whose rows describe the input's files: a path or a data frame.
    metadata: Any = None
    # Whether the input lists phrases, so that a line is an entry however much it looks like prose.
    a_list: bool = False
    # Whether it is a table of metadata, which has no text.
    a_sheet: bool = False
    # For an addition: the columns that the corpus took its text from, and those that it kept beside the text.
    earlier_texts: Sequence[Sequence[str]] = ()
    earlier_columns: Sequence[str] = ()
    # The list columns that must give every document its tokens and their attributes, in lower case; and whether it was
    # earlier input, and not the user, that named those.
    tokens: str | None = None
    attributes: Sequence[str] = ()
    earlier_attributes: bool = False
    # Whether it is an error to cut the text of an input that has its own tokens.
    keeps_tokens: bool = False

    def __post_init__(self) -> None:
        for name, kind in self.column_types.items():
            require_choice(f"--column-type {name}", kind, COLUMN_TYPES)
        require_choice("--encoding-errors", self.encoding_errors, ("strict", "replace"))
        if self.input_format is not None:
            require_choice("--input-format", self.input_format, FORMATS)
        if self.split is not None and not self.split.strip():
            raise LunaError("--split cannot be blank. For blank lines between documents, use --split paragraph.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise LunaError(
                f"--encoding {self.encoding} is not a text encoding. Try utf-8, utf-16, cp1252 or cp949."
            ) from None

    @property
    def text_columns(self) -> list[str]:
        if self.text_column is None:
            return []
        return [str(self.text_column)] if isinstance(self.text_column, str | int) else list(map(str, self.text_column))

    @property
    def metadata_path(self) -> Path | None:
        return user_path(self.metadata) if isinstance(self.metadata, str | os.PathLike) else None

    @property
    def column_types(self) -> dict[str, str]:
        """By the column's name in lower case."""
        given = self.column_type or {}
        if not isinstance(given, Mapping):
            pairs = [str(pair).rpartition("=") for pair in ([given] if isinstance(given, str) else given)]
            if not all(name for name, _, _ in pairs):
                raise LunaError("--column-type takes NAME=TYPE, such as date=dmy.")
            given = {name: kind for name, _, kind in pairs}
        return {str(name).strip().lower(): str(kind).strip() for name, kind in given.items()}


def read_options(reading: Reading, *, a_list: bool = False, metadata: Any = None) -> ReadOptions:
    """A method's `**reading` takes any keyword, so this is where a misspelt one is caught."""
    for name in reading.keys() - Reading.__annotations__.keys():
        raise LunaError(f"there is no option {name}=. See this method's help() for those that it has.")
    return ReadOptions(**reading, a_list=a_list, metadata=metadata)


def is_frame(item: object) -> bool:
    """A table that speaks Arrow. A lone column is an iterable of strings instead."""
    return hasattr(item, "__arrow_c_stream__") and (hasattr(item, "columns") or hasattr(item, "schema"))


def is_spark_frame(item: object) -> bool:
    return type(item).__module__.startswith("pyspark.sql") and hasattr(item, "mapInArrow")


def listed_inputs(inputs: Any) -> list[Any]:
    single = isinstance(inputs, str) or is_frame(inputs) or is_spark_frame(inputs) or not isinstance(inputs, Iterable)
    return [] if inputs is None else [inputs] if single else list(inputs)
