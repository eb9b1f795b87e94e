"""How to read inputs. Every command that takes text takes these."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from luna_db.errors import LunaError, require_choice

FORMATS = ("text", "csv", "tsv", "json", "parquet")


class Reading(TypedDict, total=False):
    """`ReadOptions` as keyword arguments."""

    split: str | None
    text_column: str | Sequence[str] | None
    input_format: str | None
    encoding: str
    encoding_errors: str
    header: bool
    multiline_cells: bool | None


@dataclass(frozen=True)
class ReadOptions:
    split: str | None = None
    text_column: str | Sequence[str] | None = None
    input_format: str | None = None
    encoding: str = "utf-8"
    encoding_errors: str = "strict"
    header: bool = True
    multiline_cells: bool | None = None
    # Whether the input lists phrases, so that a line is an entry however much it looks like prose.
    a_list: bool = False

    def __post_init__(self) -> None:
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


def read_options(reading: Reading, *, a_list: bool = False) -> ReadOptions:
    """A method's `**reading` takes any keyword, so this is where a misspelt one is caught."""
    for name in reading.keys() - Reading.__annotations__.keys():
        raise LunaError(f"there is no option {name}=. See this method's help() for those that it has.")
    return ReadOptions(**reading, a_list=a_list)


def is_frame(item: object) -> bool:
    """A table that speaks Arrow. A lone column is an iterable of strings instead."""
    return hasattr(item, "__arrow_c_stream__") and (hasattr(item, "columns") or hasattr(item, "schema"))


def is_spark_frame(item: object) -> bool:
    return type(item).__module__.startswith("pyspark.sql") and hasattr(item, "mapInArrow")


def listed_inputs(inputs: Any) -> list[Any]:
    single = isinstance(inputs, str) or is_frame(inputs) or is_spark_frame(inputs) or not isinstance(inputs, Iterable)
    return [] if inputs is None else [inputs] if single else list(inputs)
