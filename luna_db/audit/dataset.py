"""Write some of the documents, in their order and with their inputs' own columns, as the file's name says."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from luna_db.arrays import Ints
from luna_db.audit.records import json_lines
from luna_db.audit.shelf import PART_BYTES, Shelf, most_bytes
from luna_db.errors import LunaError
from luna_db.ingest import compression
from luna_db.ingest.columns import distinct_names
from luna_db.ingest.forms import MESSAGES, Field, fields_of
from luna_db.ingest.plain import END_OF_TEXT
from luna_db.store import answers
from luna_db.store.format import forms_table
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import identifier, literal
from luna_db.tokens.encoding import utf8

_KINDS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet", ".csv": "csv", ".tsv": "tsv", ".txt": "text"}
_TEXT = Field("text", 0)
_REASON = "_luna_reason"


def kind_of(path: Path) -> str:
    name = path.with_suffix("") if path.suffix.lower() in compression.PACKERS else path
    if name.suffix.lower() not in _KINDS:
        raise LunaError(
            f"the name {path} gives no format. End it in .jsonl, .parquet, .csv, .tsv or .txt, "
            "with .gz, .zst, .xz or .bz2 after that to compress it."
        )
    return _KINDS[name.suffix.lower()]


class Dataset:
    """The `chosen` documents. With `reasons`, one for each document, they gain that column."""

    def __init__(self, session: Session, shelf: Shelf, chosen: Ints, reasons: pa.Array | None = None) -> None:
        self._session, self._shelf, self._chosen, self._reasons = session, shelf, chosen, reasons
        self._forms = forms_table(session.connection)
        stored = session.relation(f"FROM {shelf.rows}")
        self._types = dict(zip(stored.columns[3:], map(str, stored.types[3:]), strict=True))
        self._held = {name.lower(): kind for name, kind in self._types.items()}
        formed = f"(SELECT doc_id FROM {shelf.rows}) LEFT JOIN {self._forms} USING (doc_id)"
        layouts = session.rows(f"SELECT coalesce(fields, '[]') FROM {formed} GROUP BY 1 ORDER BY min(doc_id)")
        self._layouts = {fields: fields_of(fields) for (fields,) in layouts}
        self.hints: list[str] = []

    def write(self, jobs: Jobs, path: Path, draft: Path) -> None:
        """`draft` is in a private folder, and will take the name `path`."""
        kind = kind_of(path)
        with compression.PACKERS.get(path.suffix.lower(), open)(draft, "wb") as file:
            each = partial(self._shelf.map, jobs, "Writing documents", size=min(PART_BYTES, most_bytes(self._session)))
            if kind == "parquet":
                self._parquet(each, file)
            elif kind in ("csv", "tsv"):
                self._delimited(each, file, kind, draft)
            else:
                file.writelines(text for _, text in each(self._json() if kind == "jsonl" else self._text(path)))

    def _rows(self, session: Session, part: slice, columns: list[str]) -> Any:
        chosen, among = np.flatnonzero(self._chosen[part]) + part.start, self._shelf.among(part)
        reasons = {_REASON: self._reasons.take(chosen)} if self._reasons is not None else {}
        session.connection.register("_luna_chosen", pa.table({"doc_id": self._shelf.doc_ids[chosen], **reasons}))
        forms = f"(FROM {self._forms} WHERE {among}) AS forms(doc_id, _luna_fields, _luna_parts, _luna_lines)"
        rows = f"(FROM {self._shelf.rows} WHERE {among}) AS _luna_rows JOIN _luna_chosen USING (doc_id)"
        return session.connection.sql(
            f"SELECT {', '.join(columns)} FROM {rows} LEFT JOIN {forms} USING (doc_id) ORDER BY _luna_rows.doc_id"
        )

    def _lacks_text(self, layout: list[Field], nested: str) -> bool:
        """Plain text has no field for it. Nor has a chat, unless its messages are of a type that fits `nested`."""
        chats = (self._held.get(str(one.source).lower(), "") for one in layout if one.kind == MESSAGES)
        return not any(isinstance(one.source, int) for one in layout) and not any(
            re.search(nested, one) for one in chats
        )

    def _json(self) -> Callable[[slice, Session], bytes]:
        sources = (one.source for layout in self._layouts.values() for one in layout)
        parts = 1 + max((source for source in sources if isinstance(source, int)), default=0)
        values: dict[str | int, str] = {part: _part(str(part + 1)) for part in range(parts)}
        values |= {name.lower(): f"_luna_rows.{identifier(name)}" for name in self._types}
        values |= {_REASON: _REASON} if self._reasons is not None else {}
        columns = ["coalesce(_luna_fields, '[]')", *(f"to_json({value})::VARCHAR" for value in values.values())]

        def spelled(fields: str, cells: list[pa.Array]) -> pa.Array:
            if self._lacks_text(layout := self._layouts[fields], "."):
                layout = [_TEXT, *layout]
            if self._reasons is not None:
                layout = [one._replace(name="input_reason", path=()) if one.name == "reason" else one for one in layout]
                layout.append(Field("reason", _REASON))
            return json_lines(layout, dict(zip(values, cells, strict=True)), self._types)

        def lines(part: slice, session: Session) -> Any:
            forms, *cells = (
                one.combine_chunks() for one in self._rows(session, part, columns).to_arrow_table().columns
            )
            if len((forms := forms.dictionary_encode()).dictionary) < 2:
                return utf8(spelled(forms[0].as_py(), cells)) if len(forms) else b""
            order = forms.indices.to_numpy().argsort(kind="stable")
            groups = np.split(order, np.bincount(forms.indices).cumsum()[:-1])
            alike = (spelled(forms[rows[0]].as_py(), [one.take(rows) for one in cells]) for rows in groups)
            return utf8(pa.concat_arrays(list(alike)).take(order.argsort()))

        return lines

    def _text(self, path: Path) -> Callable[[slice, Session], bytes]:
        """A document a line, unless some have several lines."""
        marked = self._session.arrays(
            "SELECT doc_id, contains(text, chr(10)) AS lines, regexp_matches(text, ?) AS marked "
            f"FROM {self._shelf.rows} WHERE lines OR marked",
            [rf"(?m)^[\s\pZ\x{{FEFF}}]*{re.escape(END_OF_TEXT)}[\s\pZ]*$"],
        )
        chosen = self._chosen[self._shelf.doc_ids.searchsorted(marked["doc_id"])]
        if len(clashing := marked["doc_id"][chosen & marked["marked"]]):
            raise LunaError(
                f"document {clashing.min()} has a line {END_OF_TEXT}, which would split it in {path}. Write .jsonl."
            )
        ending = f"\n{END_OF_TEXT}\n" if chosen.any() else "\n"
        if chosen.any():
            self.hints.append(f"some documents have several lines, so in {path} a line {END_OF_TEXT} ends each.")
        if self._types:
            self.hints.append(f"{path} is plain text, and so lacks the other columns: {', '.join(self._types)}.")

        def lines(part: slice, session: Session) -> bytes:
            texts = self._shelf.texts(session, part).filter(self._chosen[part]).to_numpy(False)
            return ending.join([*texts, ""]).encode()

        return lines

    def _columns(self, nested: str) -> list[str]:
        """SQL for one table that has every input's columns."""
        bare = [fields for fields, layout in self._layouts.items() if self._lacks_text(layout, nested)]
        # Parts of the text go by their own names, and columns by theirs in `documents`.
        names: dict[tuple[bool, str], str] = {}
        for fields, layout in self._layouts.items():
            for name, source, *_ in [_TEXT] * (fields in bare) + layout:
                if isinstance(source, int) or source.lower() in self._held:
                    names.setdefault((True, name) if isinstance(source, int) else (False, source.lower()), name)
        for name in self._types:
            names.setdefault((False, name.lower()), name)

        def value(is_text: bool, name: str) -> str:
            if not is_text:
                return f"_luna_rows.{identifier(name)}"
            part = _part(f"list_position(_luna_parts, {literal(name)})")
            is_bare = f"coalesce(_luna_fields, '[]') IN ({', '.join(map(literal, bare))})"
            return f"CASE WHEN {is_bare} THEN text ELSE {part} END" if name == "text" and bare else part

        added = ["reason"] * (self._reasons is not None)
        final = distinct_names(enumerate(names.values()), {}, reserved=added)
        return [f"{value(*key)} AS {identifier(name)}" for key, name in zip(names, final, strict=True)] + [
            f"{_REASON} AS reason" for _ in added
        ]

    def _parquet(self, each: Any, file: IO[bytes]) -> None:
        import pyarrow.parquet as pq

        columns = self._columns(nested=r"\]$")

        def table(part: slice, session: Session) -> pa.Table:
            found = (rows := self._rows(session, part, columns)).to_arrow_table()
            kinds = zip(found.schema, rows.types, strict=True)
            return found.cast(
                pa.schema(one.with_type(pa.json_()) if str(kind) == "JSON" else one for one, kind in kinds)
            )

        writer = None
        try:
            for _, rows in each(table):
                writer = writer or pq.ParquetWriter(file, rows.schema, compression="zstd")
                if len(rows):
                    writer.write_table(rows)
        except pa.ArrowNotImplementedError as error:
            raise LunaError(f"Parquet cannot hold one of the columns ({error}). Write .jsonl.") from error
        finally:
            if writer:
                writer.close()

    def _delimited(self, each: Any, file: IO[bytes], kind: str, draft: Path) -> None:
        columns, formulas = self._columns(nested="(?!)"), 0

        def text(part: slice, session: Session) -> tuple[bytes, int]:
            copied, rows = draft.with_name(str(part.start)), self._rows(session, part, columns).materialize()
            # What was removed is for a person to read. The dataset is for training, where a quote would be a wrong character.
            rows = rows if self._reasons is None else answers.for_spreadsheets(rows)
            rows.write_csv(
                str(copied.absolute()), sep="\t" if kind == "tsv" else ",", header=not part.start, compression="none"
            )
            written = copied.read_bytes()
            copied.unlink()
            return written, answers.count_formulas(rows)

        for _, (written, found) in each(text):
            file.write(written)
            formulas += found
        if formulas and not self.hints:
            self.hints.append(
                f"the text is exact, and a spreadsheet would run {formulas:,} of its cells as formulas. "
                "Import the file as text there, and do not open it."
            )


def _part(number: str) -> str:
    """SQL for a part of the text, counted from 1."""
    lines = (
        f"string_split(text, chr(10))[coalesce(_luna_lines[nullif({number} - 1, 0)], 0) + 1 : _luna_lines[{number}]]"
    )
    return (
        f"CASE WHEN {number} IS NULL THEN NULL WHEN _luna_lines IS NULL THEN text "
        f"ELSE coalesce(array_to_string({lines}, chr(10)), '') END"
    )
