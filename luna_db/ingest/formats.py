"""Hand each file to the reader of its kind."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from luna_db.extras import require_extra
from luna_db.ingest import documents
from luna_db.ingest.archives import members, opened_zip, unpacked_size
from luna_db.ingest.conllu import read_conllu
from luna_db.ingest.delimited import read_delimited
from luna_db.ingest.documents import Account, Block
from luna_db.ingest.files import File
from luna_db.ingest.frames import read_parquet
from luna_db.ingest.isolation import Isolation, Limits
from luna_db.ingest.json_rows import read_json
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.plain import read_plain, read_prose
from luna_db.ingest.recognition import binary_kind, text_kind
from luna_db.ingest.text import Text
from luna_db.ingest.vertical import read_vertical
from luna_db.ingest.workbooks import read_sheets

# Each kind that a library reads: its name, its reader in `prose`, and the modules that this needs.
_PARSED = {
    "html": ("HTML", "web:page", ["lxml"]),
    "markdown": ("Markdown", "web:markdown", ["lxml", "markdown_it"]),
    "tei": ("TEI", "tei:texts", ["lxml"]),
    "word": ("Word", "packages:word", ["lxml", "mammoth"]),
    "epub": ("EPUB", "packages:epub", ["lxml"]),
    "pdf": ("PDF", "pdf:document", ["pypdfium2"]),
    "srt": ("SRT", "subtitles:srt", ["webvtt"]),
    "vtt": ("WebVTT", "subtitles:vtt", ["webvtt"]),
    "workbook": ("workbook", "sheets:as_csv", ["python_calamine"]),
}
_CHARSET = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
# What browsers take some labels to mean.
_MEANT = {"iso-8859-1": "cp1252", "us-ascii": "utf-8", "utf-16": "utf-8", "gb2312": "gb18030", "euc-kr": "cp949"}


class Formats:
    def __init__(self, options: ReadOptions, isolation: Isolation) -> None:
        self.options = options
        self._isolation = isolation

    def read(self, file: File) -> Iterator[tuple[Account, Iterable[Block]]]:
        """The inputs in a file: itself, an archive's members or a workbook's sheets. Read each before the next."""
        kind = None if file.passed_over else binary_kind(file)
        account = Account(file.name, passed_over=file.passed_over)
        if file.passed_over:
            yield account, ()
        elif kind in ("zip", "tar"):
            for member in members(file, kind):
                yield from self.read(member)
        elif kind == "workbook":
            with file.scratch_folder() as folder:
                yield from read_sheets(file, self._parse_file(kind, file, folder), self.options)
        elif kind == "parquet" or (not kind and self.options.input_format == "parquet"):
            yield account, read_parquet(file, self.options, account)
        elif kind:
            yield account, read_prose(_PARSED[kind][0], self._parse_file(kind, file), self.options, account)
        else:
            yield account, self._read_text(Text(file, self.options, account))

    def _read_text(self, text: Text) -> Iterable[Block]:
        text.check_encoding()
        kind = self.options.input_format or text_kind(text)
        if kind == "text":
            return read_plain(text)
        if kind in ("conllu", "vertical"):
            return read_conllu(text) if kind == "conllu" else read_vertical(text)
        if kind == "json":
            return read_json(text)
        if kind in ("csv", "tsv"):
            return read_delimited(text, "\t,;|" if kind == "tsv" else ",;\t|")
        whole, size = [], 0
        for piece in (_as_declared(text) if kind in ("html", "tei") else text).pieces():
            whole.append(piece)
            if (size := size + len(piece)) > documents.MAX_DOCUMENT_CHARACTERS:
                raise documents.too_large(text.file.name)
        found = self._parse(kind, text.file, size, "".join(whole))
        return read_prose(_PARSED[kind][0], found, self.options, text.account)

    def _parse_file(self, kind: str, file: File, *more: object) -> list[Any]:
        with file.seekable() as path:
            size = path.stat().st_size
            if file.head.startswith(b"PK"):
                with opened_zip(replace(file, path=path)) as package:
                    file.swell(size := unpacked_size(package))
            return self._parse(kind, file, size, path.absolute(), *more)

    def _parse(self, kind: str, file: File, size: int, *arguments: object) -> list[Any]:
        name, reader, modules = _PARSED[kind]
        require_extra("full", f"reading {file.name} ({name})", *modules)
        return self._isolation.run(
            f"luna_db.ingest.prose.{reader}", arguments, f"{file.name} ({name})", Limits.of(size)
        )


def _as_declared(text: Text) -> Text:
    """HTML and XML name their own encoding. A BOM or `--encoding` overrules that."""
    found = _CHARSET.search(text.file.head)
    if not found or text.options.encoding != ReadOptions.encoding or text.file.head.startswith(codecs.BOM_UTF8):
        return text
    label = found[1].decode().lower()
    return replace(text, options=replace(text.options, encoding=_MEANT.get(label, label)))
