"""Tell what kind of file an input is, from its first bytes and its name. What we cannot read is refused by name."""

import csv
import re

from luna_db.errors import LunaError
from luna_db.ingest.archives import opened_zip
from luna_db.ingest.columns import plain_name, wanted_names
from luna_db.ingest.files import File
from luna_db.ingest.text import Text

_MODEL = "a model, not text. Give the text that it should be compared with"
_BINARY = {
    rb"PAR1\x15": "parquet",
    rb"\s*%PDF-\d": "pdf",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb".{257}ustar(\x0000|  \0)": "tar",
}
# These hold text that we cannot reach, so passing over one would lose documents.
_BINARY_REFUSED = {
    rb"\xd0\xcf\x11\xe0": "an old Office file, or one with a password. Save it as .docx or .xlsx, without one",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22M\x18|\x1f\x9d": "packed in a way that luna does not read. Unpack it first",
    rb".{60}BOOKMOBI": "a Kindle book. Convert it to EPUB",
    rb"ARROW1\0|\xff\xff\xff\xff..\0\0": "an Arrow file. Save it as Parquet, or pass the table from Python",
    rb'mmap lm http|GGUF.\0|\x93NUMPY|\x89HDF|\x80[\x02-\x05]|.{4}\0{4}\{"': _MODEL,
}
# These hold no documents, so in a folder they are passed over.
_NOT_TEXT = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,16}\0|RIFF.{4}(WEBP|WAVE|AVI )|ID3[\x02-\x04]|\0\0\0.ftyp|OggS\0|fLaC\0"
    rb"|II\*\0|MM\0\*|\0\0\x01\0.\0|(<[?!][^>]*>\s*)*<svg[\s>]": "a picture or a recording",
    rb"wOF[F2](\0\x01|OTTO)|OTTO\0|\0\x01\0\0\0": "a font",
    rb".{8}DUCK.\0\0|SQLite format 3\0": "a database",
}
# A member that shows a zip file to be a document, and what that is.
_PACKAGES = {
    r"word/document\d?\.xml": "word",
    r"xl/workbook\.(xml|bin)": "workbook",
    r"META-INF/container\.xml": "epub",
}
_PACKAGES_REFUSED = {
    r"ppt/presentation\.xml": "a slide show. Export it as PDF",
    r"content\.xml": "an OpenDocument text or slide show. Save it as .docx or PDF",
    r"[^/]*/data\.pkl|[^/]*\.npy": _MODEL,
}
_MUST_BE = {"parquet": (".parquet",), "pdf": (".pdf",), "zip": (".zip", ".docx", ".xlsx", ".ods", ".epub")}

_BY_SUFFIX = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "json": (".json", ".jsonl", ".ndjson"),
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown"),
    "srt": (".srt",),
    "vtt": (".vtt",),
    "conllu": (".conllu", ".conllup"),
    "vertical": (".vrt", ".vert", ".vertical"),
}
_PROLOGUE = r"(?>\s*(<\?.*?\?>|<!--.*?-->|<!DOCTYPE [^>[]*(\[.*?\])?\s*>))*\s*"
_BY_START = {
    rf"{_PROLOGUE}<(\w+:)?(TEI|teiCorpus)\b": "tei",
    rf"(?i){_PROLOGUE}<(html|head|body)[\s>]|\s*<!DOCTYPE html": "html",
    r"WEBVTT\b": "vtt",
    r"\s*\d+ *\n\d+:\d\d:\d\d[,.]\d+ --> ": "srt",
    r"\s*(#[^\n]*\n\s*)*+(1(-\d+)?(\t[^\t\n]+){9}\n(\s*$|\s*#|\s*[12][-.\d]*(\t[^\t\n]+){9}(\n|$)))": "conllu",
    r"# *global\.columns": "conllu",
    r"\s*(<[^\n\t]*> *\n\s*)++([^\s<][^\t\n]*(\t[^\t\n]+)+\n(<[^\n\t]*>\n)*+){2}": "vertical",
}
_HTML_FRAGMENT = r"\s*<(p|div|h[1-6]|article|main|section|table|ul)(\s[^<>]*)?>.*</\1>"
_CONVERT = "Convert it to plain text or HTML, with a tool such as pandoc"
_REFUSED = {
    r"(.*\n)?\\data\\\s+ngram +1 *=": "a language model in the ARPA format, not text. Give the text that it models",
    r"(\d+ \d+\s*\n)?\S+( -?\d\.\d+(e-?\d+)?){20}": "a table of word vectors, not text. Give the text itself",
    r'\{\s*"version":[^{}]*"truncation":|#version: 0\.\d': "a model's tokeniser, not text. Give the text itself",
    r'\{\s*"cells":\s*\[\s*\{\s*"(cell_type|attachments)"': "a notebook. Export it as HTML or Markdown",
    r"\{\\rtf1": "RTF. Save it as .docx or plain text",
    r"(\s*%[^\n]*\n)*+\s*\\document(class|style)": f"LaTeX. {_CONVERT}",
    r"%!PS": "PostScript. Convert it to PDF",
    r"\s*\[Script Info\]": "SubStation subtitles. Convert them to SRT",
    r"WARC/\d|From: <Saved by": "a web archive. Extract its pages first",
}
_XML = "XML of a kind that luna does not know: it reads TEI and XHTML. Extract its text, or convert it to one of those"
# One tag does not make markup: <s>, <unk> and the <names> in a chat log are ordinary text.
_XML_START = r"\s*<(\?xml|!DOCTYPE)|\s*<(?!s>)[\w:.-]+((\s+[\w:.-]+=[^<>]*)>|>\s*<.*</|>\n.*</|>[^\n]*</\w+>\s*$)"
_REFUSED_SUFFIXES = {
    _XML: (".xml", ".sgml", ".sgm", ".rss", ".tmx", ".ttml"),
    f"LaTeX. {_CONVERT}": (".tex",),
    f"markup that luna does not read. {_CONVERT}": (".rst", ".adoc", ".org", ".wiki", ".mediawiki", ".textile"),
    "e-mail, with its headers and encodings. Extract the messages' text first": (".eml", ".mbox"),
    _MODEL: (".arpa", ".onnx", ".safetensors", ".pt", ".pth", ".gguf"),
}


def binary_kind(file: File) -> str | None:
    """The kind of a file that is not made of characters. In a folder, one that holds no text is marked so."""
    if what := _match(_NOT_TEXT, file.head) or (file.in_folder and file.suffix == ".css" and "a style sheet"):
        if not file.in_folder:
            raise LunaError(f"{file.name} is {what}, not text. Name the luna database first, then the text files.")
        file.passed_over = what
        return None
    if file.suffix == ".xls" and file.head.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if refusal := _match(_BINARY_REFUSED, file.head):
        raise LunaError(f"{file.name} is {refusal}.")
    kind = _match(_BINARY, file.head) or ("tar" if file.suffix in (".tar", ".tgz") else None)
    kind = kind or next((kind for kind, suffixes in _MUST_BE.items() if file.suffix in suffixes), None)
    return _zip_kind(file) if kind == "zip" else kind


def _zip_kind(file: File) -> str:
    with opened_zip(file) as archive:
        names = archive.namelist()
    if "mimetype" in names and b"opendocument.spreadsheet" in file.head:
        return "workbook"
    if file.suffix == ".zip" and not {"mimetype", "[Content_Types].xml"} & {*names}:
        return "zip"
    for pattern, what in (_PACKAGES | _PACKAGES_REFUSED).items():
        if any(re.fullmatch(pattern, name) for name in names):
            if pattern in _PACKAGES or (pattern == r"content\.xml" and file.suffix == ".ods"):
                return _PACKAGES.get(pattern, "workbook")
            raise LunaError(f"{file.name} is {what}.")
    if file.suffix in _MUST_BE["zip"][1:]:
        raise file.damaged("its main part is missing")
    return "zip"


def text_kind(text: Text) -> str:
    """The kind of a file of characters."""
    start, suffix = text.start, text.file.suffix
    if not start:
        return "text"
    named = next((kind for kind, suffixes in _BY_SUFFIX.items() if suffix in suffixes), None)
    if named in ("conllu", "vertical"):
        return named
    if kind := _match(_BY_START, start) if named != "markdown" else None:
        return kind
    if not named and re.match(_HTML_FRAGMENT, start, re.DOTALL):
        return "html"
    refusal = _match(_REFUSED, start) if named in (None, "json") else None
    refusal = refusal or next((what for what, suffixes in _REFUSED_SUFFIXES.items() if suffix in suffixes), None)
    if refusal := refusal or (_XML if not named and re.match(_XML_START, start, re.DOTALL) else None):
        raise LunaError(f"{text.file.name} is {refusal}. To count it as it stands, add --input-format text.")
    return named or ("text" if text.options.split else _table_kind(text))


def _match(signatures: dict[bytes, str] | dict[str, str], head: bytes | str) -> str | None:
    return next((what for sign, what in signatures.items() if re.match(sign, head, re.DOTALL)), None)  # type: ignore[arg-type]


def _table_kind(text: Text) -> str:
    """The format of a file whose name does not tell: a table if it plainly starts as one."""
    start = text.start.lstrip()
    if re.match(r'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*"([^"\\\n]|\\.)*"\s*,\s*"', start):
        return "json"
    if text.options.a_sheet:
        return "csv"
    wanted = wanted_names(text.options)
    lines = [line for line in start.split("\n", 12)[:12] if line.strip()]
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
