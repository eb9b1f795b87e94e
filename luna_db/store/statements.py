"""Load the statements in `sql/` and fill in their `${blanks}`.

A blank takes a name or a column list that the code generates, never a user's text.
"""

import glob
import re
from collections.abc import Iterable
from functools import cache

from luna_db import bundle


@cache
def source(name: str) -> str:
    return (bundle.SQL / f"{name}.sql").read_text(encoding="utf-8")


def statement(name: str, /, **blanks: object) -> str:
    return re.sub(r"\$\{(\w+)\}", lambda blank: str(blanks[blank[1]]), source(name))


def numbered(pattern: str, numbers: Iterable[int], between: str = ", ") -> str:
    """Repeat a pattern with each number in place of `#`: `w#` gives `w1, w2, w3`."""
    return between.join(pattern.replace("#", str(number)) for number in numbers)


def id_columns(order: int) -> str:
    return numbered("w#", range(1, order + 1))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Quote text for the few statements, such as COMMENT, that take no bound values."""
    return "'" + text.replace("'", "''") + "'"


def parquet(files: Iterable[object]) -> str:
    """SQL that reads some Parquet files, whatever their names look like."""
    return f"read_parquet([{', '.join(literal(glob.escape(str(file))) for file in files)}], hive_partitioning = false)"


def header(text: str) -> tuple[str, dict[str, str]]:
    """Read a file's opening comment: what the object is, then indented `column: meaning` lines."""
    opening = re.match(r"(?:--.*\n)*", text)
    lines = opening[0].splitlines() if opening else []
    summary = " ".join(line[3:] for line in lines if not line.startswith("--   "))
    columns = dict(line[5:].split(": ", 1) for line in lines if line.startswith("--   "))
    return summary.split(": ", 1)[1], columns
