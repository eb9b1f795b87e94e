"""The text layer of a PDF, with broken words made whole, and without page numbers and running heads."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pypdfium2 as pdfium

from luna_db.errors import LunaError
from luna_db.ingest.prose.found import Prose

_PACKED = re.compile(rb"/FlateDecode(?:(?!endobj|/Filter|stream).){0,1000}stream\r?\n", re.DOTALL)
_DIGITS = re.compile(r"\d+")
_SENTENCE_END = re.compile(r"""[.!?:。！？]["'”’)\]]*$""")


def document(path: Path) -> Iterator[Prose]:
    _check_intact(path.read_bytes())
    try:
        pdf = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise LunaError("is locked with a password. Save a copy without one.") from error
        raise
    with pdf:
        pages = [_lines(page.get_textpage().get_text_range()) for page in pdf]
        about = pdf.get_metadata_dict()
    if not any(pages):
        raise LunaError(
            "has no text: its pages are pictures, as in a scan. Run OCR on it, with a tool such as OCRmyPDF."
        )
    lines = [line for page in _without_margins(pages) for line in page]
    prose = Prose.of(_mended(_paragraphs(lines)), about["Title"], about["Author"], about["CreationDate"])
    if blank := pages.count([]):
        prose.hints.append(f"no text on {blank:,} of its {len(pages):,} pages. If those are scans, they need OCR.")
    yield prose


def _check_intact(data: bytes) -> None:
    """PDFium makes what it can of a damaged file, and says nothing of the text that it lost."""
    if b"%%EOF" not in data.rstrip(b"\0")[-2048:]:
        raise EOFError("its end is missing")
    for opening in _PACKED.finditer(data) if b"/Encrypt" not in data else ():
        if not re.search(rb"Decode\s*/Fl|/A85", data[max(opening.start() - 20, 0) : opening.start() + 3]):
            stream, packed = zlib.decompressobj(), data[opening.end() : data.find(b"endstream", opening.end())]
            filled = packed.strip()
            while stream.decompress(packed, 1 << 20):
                packed = stream.unconsumed_tail
            if filled and not stream.eof:
                raise EOFError("a part of it breaks off")


def _lines(text: str) -> list[str]:
    # PDFium marks a hyphen at the end of a line, and joins the next line to it.
    text = re.sub("[\ufffe\x02]", "-\n", text)
    return [line.strip() for line in text.splitlines() if line.strip()]


def _without_margins(pages: list[list[str]]) -> list[list[str]]:
    """Drop first and last lines that count the pages, or that many pages share but for their numbers."""
    for edge in (-1, 0, -1, 0):
        marks = [_mark(page, edge, number) for number, page in enumerate(pages, 1)]
        shared = Counter(marks)
        for page, mark in zip(pages, marks, strict=True):
            if mark is not None and (mark == 0 or shared[mark] >= max(len(pages) * 0.4, 2 + isinstance(mark, str))):
                del page[edge]
    return pages


def _mark(page: list[str], edge: int, number: int) -> int | str | None:
    """What a page's margin has in common with others: how far its number is from its place, or its words."""
    if len(page) > 1 and (bare := re.fullmatch(r"(?i)(?:page |[-–] ?)?(\d{1,6})(?: of \d+| ?[-–])?", page[edge])):
        return int(bare[1]) - number
    # A short page, or one with more such lines, may well be a list or a table.
    shapes = _DIGITS.sub("0", "\n".join(page)).split("\n")
    return shapes[edge] if len(page) > 3 and shapes.count(shapes[edge]) == 1 else None


def _paragraphs(lines: list[str]) -> str:
    """A paragraph ends where a sentence leaves its line short."""
    width = sorted(map(len, lines))[len(lines) * 3 // 4]
    return "".join(
        line + "\n" * (2 if len(line) < 0.85 * width and _SENTENCE_END.search(line) else 1) for line in lines
    )


def _mended(text: str) -> str:
    """Join words that were broken over a line. The hyphen stays if the text has the word only with it."""
    words = set(re.findall(r"\w+(?:-\w+)?", text.lower()))

    def join(broken: re.Match[str]) -> str:
        start, end = broken.groups()
        compound = f"{start}-{end}".lower() in words and f"{start}{end}".lower() not in words
        return (
            f"{start}{'-' * (compound or start[-1].isdigit() or (start[-1].islower() and not end[0].islower()))}{end}"
        )

    return re.sub(r"\b(\w+)[-\xad\u2010]\n(\w+)", join, text)
