"""Tell what kind of file an input is, and hand it to that kind's reader."""

import codecs
import csv
import re
from collections.abc import Iterable

from luna_db.errors import LunaError
from luna_db.ingest.columns import plain_name, wanted_names
from luna_db.ingest.delimited import read_delimited
from luna_db.ingest.documents import Account, Block
from luna_db.ingest.files import File
from luna_db.ingest.frames import read_parquet
from luna_db.ingest.json_rows import read_json
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.plain import read_plain
from luna_db.ingest.text import Text

_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}

# These hold text that we cannot reach, so passing over one would lose documents.
_REFUSED = {
    rb"%PDF-\d": "a PDF. Extract its text first, with a tool such as pdftotext",
    rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)": "a workbook. Save the sheet as CSV UTF-8",
    rb"PK\x03\x04.*(word/|opendocument\.text)|\{\\rtf1": "a word processor's document. Save it as plain text",
    rb"\xd0\xcf\x11\xe0": "an Office workbook or document. Save it as CSV UTF-8 or plain text",
    rb"PK\x03\x04": "a zip archive. Unpack it, and give the folder",
    rb".{257}ustar(\x0000|  \0)": "a tar archive. Unpack it, and give the folder",
    rb"7z\xbc\xaf|Rar!\x1a": "an archive. Unpack it, and give the folder",
}
_OFFICE_SUFFIXES = {".xlsx": b"xl/", ".xlsm": b"xl/", ".xlsb": b"xl/", ".docx": b"word/"}
# These hold no documents, so in a folder they are passed over.
_NOT_TEXT = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,16}\0|RIFF.{4}(WEBP|WAVE)|ID3[\x02-\x04]": "a picture or a recording",
    rb".{8}DUCK.\0\0|SQLite format 3\0": "a database",
}


def read_file(file: File, options: ReadOptions, account: Account) -> Iterable[Block]:
    if refusal := _match(_REFUSED, file.head + _OFFICE_SUFFIXES.get(file.suffix, b"")):
        raise LunaError(f"{file.name} is {refusal}.")
    if what := _match(_NOT_TEXT, file.head):
        if not file.in_folder:
            raise LunaError(f"{file.name} is {what}, not text. Name the luna database first, then the text files.")
        account.passed_over = what
        return ()
    if options.input_format == "parquet" or file.suffix == ".parquet" or file.head.startswith(b"PAR1\x15"):
        return read_parquet(file, options, account)
    _check_encoding(file, options.encoding)
    text = Text(file, options, account)
    kind = options.input_format or _BY_SUFFIX.get(file.suffix) or ("text" if options.split else _sniff(text))
    if kind == "text":
        return read_plain(text)
    return read_json(text) if kind == "json" else read_delimited(text, tabs=kind == "tsv")


def _match(signatures: dict[bytes, str], head: bytes) -> str | None:
    return next((what for signature, what in signatures.items() if re.match(signature, head, re.DOTALL)), None)


def _check_encoding(file: File, encoding: str) -> None:
    """Refuse the mix-ups that decode without an error, into nonsense."""
    head, name = file.head, codecs.lookup(encoding).name
    evident = None
    if head.startswith(codecs.BOM_UTF8):
        evident = "utf-8"
    elif head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        evident = "utf-32"
    elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        evident = "utf-16"
    elif found := re.match(rb"([^\0]\0){4}|(\0[^\0]){4}", head):
        evident = "utf-16-le" if found[1] else "utf-16-be"
    if evident and name.split("-")[:2] != evident.split("-")[:2]:
        raise LunaError(f"{file.name}, line 1, looks like {evident}, not {encoding}. Use --encoding {evident}.")


def _sniff(text: Text) -> str:
    """The format of a file whose name does not tell: a table if it plainly starts as one."""
    start = text.start().lstrip()
    if re.match(r'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*"([^"\\\n]|\\.)*"\s*,\s*"', start):
        return "json"
    wanted = wanted_names(text.options)
    lines = [line for line in start.split("\n")[:12] if line.strip()]
    for number, line in enumerate(lines[:4]):
        for delimiter in "\t,;":
            cells = next(csv.reader([line], delimiter=delimiter))
            if len(cells) < 2 or not wanted & set(map(plain_name, cells)):
                continue
            if delimiter == "\t" and number == 0:
                return "tsv"
            # Prose has commas and indents too, so anything else must look like names above rows.
            names = all(re.fullmatch(r"(\S.{0,40})?", cell) for cell in cells) and sum(map(bool, cells)) > 1
            if names and delimiter in "".join(lines[number + 1 : number + 2]):
                return "tsv" if delimiter == "\t" else "csv"
    return "csv" if text.options.text_columns and lines and plain_name(lines[0]) in wanted else "text"
