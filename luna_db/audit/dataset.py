"""Write rows as a dataset, a part at a time and in order, in the format that the file's name says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

import pyarrow as pa

from luna_db.audit.json_lines import JsonLines
from luna_db.audit.rows import Rows
from luna_db.audit.shelf import Work
from luna_db.errors import LunaError
from luna_db.ingest.compression import PACKERS
from luna_db.ingest.plain import END_OF_TEXT
from luna_db.store.answers import count_formulas, for_spreadsheets
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session

T = TypeVar("T")
_SUFFIXES = (".jsonl", ".ndjson", ".parquet", ".csv", ".tsv", ".txt")
_SEPARATOR = rf"(?m)^[\s\pZ\x{{FEFF}}]*{re.escape(END_OF_TEXT)}[\s\pZ]*$"


def format_of(path: Path) -> str:
    if (suffix := (path.with_suffix("") if path.suffix.lower() in PACKERS else path).suffix.lower()) not in _SUFFIXES:
        raise LunaError(
            f"the name {path} gives no format. End it in .jsonl, .parquet, .csv, .tsv or .txt, "
            "with .gz, .zst, .xz or .bz2 after that to compress it."
        )
    return suffix


@dataclass(frozen=True)
class Dataset:
    """`draft` is in a private folder, and will take the name `path`."""

    jobs: Jobs
    rows: Rows
    path: Path
    draft: Path

    def write(self) -> list[str]:
        """Returns any hints."""
        with PACKERS.get(self.path.suffix.lower(), open)(self.draft, "wb") as file:
            match format_of(self.path):
                case ".csv" | ".tsv" as suffix:
                    return self._delimited(file, "\t" if suffix == ".tsv" else ",")
                case ".txt":
                    return self._text(file)
                case ".parquet":
                    self._parquet(file)
                case _:
                    file.writelines(self._each(JsonLines(self.rows)))
        return []

    def _each(self, work: Work[T]) -> Iterator[T]:
        return (made for _, made in self.rows.shelf.map(self.jobs, "Writing documents", work, self.rows.stored))

    def _text(self, file: IO[bytes]) -> list[str]:
        """A document a line, unless some have several lines."""

        def survey(part: slice, stored: pa.Table, session: Session) -> tuple[bool, int | None]:
            rows = self.rows.read(part, stored, session, ["_luna_part.doc_id", "text"])
            clashing = f"min(doc_id) FILTER (regexp_matches(text, '{_SEPARATOR}'))"
            return rows.aggregate(f"bool_or(contains(text, chr(10))), {clashing}").fetchall()[0]

        several_lines, clashing = zip(*self._each(survey), strict=True)
        for doc_id in filter(None, clashing):
            raise LunaError(f"document {doc_id} has a line {END_OF_TEXT}, which would split it. Write .jsonl.")
        ending = f"\n{END_OF_TEXT}\n" if any(several_lines) else "\n"

        def lines(part: slice, stored: pa.Table, session: Session) -> bytes:
            texts = stored["text"].combine_chunks().filter(self.rows.chosen[part])
            return ending.join([*texts.to_numpy(False), ""]).encode()

        file.writelines(self._each(lines))
        hints = [f"some documents have several lines, so a line {END_OF_TEXT} ends each."] * any(several_lines)
        lacking = ", ".join(self.rows.names.values())
        return hints + [f"{self.path} is plain text, and so lacks the other columns: {lacking}."] * bool(lacking)

    def _parquet(self, file: IO[bytes]) -> None:
        import pyarrow.parquet as pq

        columns = self.rows.table(nested=True)

        def table(part: slice, stored: pa.Table, session: Session) -> pa.Table:
            found = (rows := self.rows.read(part, stored, session, columns)).to_arrow_table()
            kinds = zip(found.schema, map(str, rows.types), strict=True)
            return found.cast(pa.schema(one.with_type(pa.json_()) if kind == "JSON" else one for one, kind in kinds))

        first = next(tables := self._each(table))
        try:
            with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
                writer.write_table(first)
                for later in filter(len, tables):
                    writer.write_table(later)
        except pa.ArrowNotImplementedError as error:
            raise LunaError(f"Parquet cannot hold one of the columns ({error}). Write .jsonl.") from error

    def _delimited(self, file: IO[bytes], delimiter: str) -> list[str]:
        columns, formulas = self.rows.table(nested=False), 0

        def copy(part: slice, stored: pa.Table, session: Session) -> tuple[Path, int]:
            copied, rows = (
                self.draft.with_name(str(part.start)).absolute(),
                self.rows.read(part, stored, session, columns),
            )
            # Removed rows are for a person to read. In a dataset, a quote before a formula would be wrong text.
            rows = (rows if self.rows.reasons is None else for_spreadsheets(rows)).materialize()
            rows.write_csv(str(copied), sep=delimiter, header=not part.start, compression="none")
            return copied, count_formulas(rows)

        for copied, found in self._each(copy):
            file.write(copied.read_bytes())
            copied.unlink()
            formulas += found
        hint = f"the text is exact, and a spreadsheet would run {formulas:,} of its cells. Import it there as text."
        return [hint] * bool(formulas)
