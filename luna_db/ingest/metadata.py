"""Pair the rows of a `--metadata` table with the files that they describe."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from unicodedata import normalize

import pyarrow as pa

from luna_db.display import plural
from luna_db.errors import LunaError
from luna_db.ingest.columns import plain_name
from luna_db.ingest.documents import Block, Origin
from luna_db.ingest.files import without_compression
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader
from luna_db.settings import FILE

_NAMED = 10
_SURE_NAMES = ("file", "filename", "file_name", "file name", "path")


@dataclass(frozen=True)
class Metadata:
    name: str
    table: pa.Table

    @classmethod
    def of(cls, options: ReadOptions, scratch: Path | None) -> Self | None:
        if options.metadata is None:
            return None
        reading = ReadOptions(encoding=options.encoding, encoding_errors=options.encoding_errors, a_sheet=True)
        found = list(Reader([options.metadata], None, reading).blocks(scratch))
        if not found or any(account.is_prose for account, _ in found):
            raise LunaError("--metadata takes a table with a header, and a row for each file: CSV, a workbook or JSON.")
        blocks = [block for _, block in found]
        untyped = {name: origin for block in blocks for name, origin in block.untyped.items()}
        tables = [pa.table(block.columns) for block in blocks]
        for name in {name for table in tables for name in table.column_names}:
            if len({table[name].type for table in tables if name in table.column_names}) > 1:
                untyped.setdefault(name, Origin.PROGRAM)
        as_cells = (
            pa.schema([field.with_type(pa.string()) if field.name in untyped else field for field in table.schema])
            for table in tables
        )
        whole = pa.concat_tables(map(pa.Table.cast, tables, as_cells), promote_options="default")
        noting = Block((), None, dict.fromkeys(whole.column_names), untyped)
        return cls(found[0][0].name, noting.noted(whole, options.column_types))

    def paired(self, files: list[str], earlier: Iterable[str] = ()) -> tuple[pa.Table, list[str]]:
        """The row of each file that has one, and what found no partner. Rows may also be for `earlier` files."""
        spelled = {name: list(map(_key, self._cells(name))) for name in self.table.column_names}
        column = self._key_column(spelled, files)
        rows: dict[str, list[int]] = {}
        for number, key in enumerate(spelled[column]):
            rows.setdefault(key, []).append(number)
        keys = {file: found[0] for file in files if (found := [key for key in _names(file) if key in rows])}
        self._check_one_to_one(keys, rows)
        used = {*keys.values(), *(key for file in earlier for key in _names(file))}
        spare = [
            cell or "(blank)" for cell, key in zip(self._cells(column), spelled[column], strict=True) if key not in used
        ]
        hints = [
            f"{plural(len(found), what)} {why}: {', '.join(found[:_NAMED])}{', …' * (len(found) > _NAMED)}"
            for found, what, why in [
                (spare, "row", f"of {self.name} found no file"),
                ([file for file in files if file not in keys], "file", f"found no row in {self.name}"),
            ]
            if found
        ]
        if plain_name(column) not in _SURE_NAMES:
            hints.insert(0, f"{self.name} was joined by its column {column}. To choose another, name that one file.")
        table = self.table.take([rows[key][0] for key in keys.values()])
        # As a column, the files' names under this heading would only push aside our own.
        table = table.drop_columns([column] * (plain_name(column) == "source"))
        return table.append_column(FILE, [list(keys)]), hints

    def _key_column(self, spelled: dict[str, list[str]], files: list[str]) -> str:
        """A column that is called so; or else the one with most whole names, since a bare 1 or 2 may be anything."""
        named = {key for file in files for key in _names(file)}
        merits = {
            column: (plain_name(column) in _SURE_NAMES, sum("." in key for key in found), len(found))
            for column, keys in spelled.items()
            if (found := named & {*keys})
        }
        if not merits:
            raise LunaError(
                f"no column of {self.name} names an input file, such as {files[0]}. Give --metadata a column "
                "with each file's name."
            )
        best, *others = sorted(merits, key=merits.__getitem__, reverse=True)
        # Numbers match numbered files by chance, so a second such column is a rival even if it matches fewer.
        rival = others[0] if others and merits[others[0]][:2] == merits[best][:2] else None
        if rival and spelled[rival] != spelled[best] and 2 * merits[rival][2] > merits[best][2]:
            raise LunaError(f"in {self.name}, both {best} and {rival} could name the files. Call the right one file.")
        return best

    def _cells(self, column: str) -> list[str]:
        return ["" if value is None else str(value) for value in self.table[column].to_pylist()]

    def _check_one_to_one(self, keys: dict[str, str], rows: dict[str, list[int]]) -> None:
        first: dict[str, str] = {}
        for file, key in keys.items():
            if len(rows[key]) > 1:
                raise LunaError(f"{self.name} has {len(rows[key])} rows for {file}. Keep one row for each file.")
            if Path(other := first.setdefault(key, file)).parent != Path(file).parent:
                raise LunaError(f"a row of {self.name} fits both {other} and {file}. Write the folder in it too.")


def _key(name: str) -> str:
    return normalize("NFC", name).strip().replace("\\", "/").casefold().removeprefix("./")


def _names(file: str) -> list[str]:
    """What a row may call a file, most exact first: with or without its folders, and its ending."""
    parts = _key(file).split("/")
    plain = without_compression(parts[-1])
    endings = dict.fromkeys([parts[-1], plain, os.path.splitext(plain)[0]])  # noqa: PTH122
    fullest = [_key(os.path.abspath(file))]  # noqa: PTH100 (links must stay as they are named)
    return fullest + ["/".join([*parts[start:-1], name]) for start in range(len(parts)) for name in endings]
