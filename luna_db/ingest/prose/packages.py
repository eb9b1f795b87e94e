"""The prose of Word and EPUB files. Both are zip files of XML, and both pass through HTML."""

import posixpath
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from luna_db.errors import LunaError
from luna_db.ingest.prose.found import Prose, checked_zip
from luna_db.ingest.prose.gutenberg import without_licence
from luna_db.ingest.prose.markup import first, html_prose, parse_html, parse_xml


def word(path: Path) -> Iterator[Prose]:
    """With tracked changes accepted, and the notes at the end."""
    import mammoth

    with checked_zip(path) as package, path.open("rb") as file:
        about = parse_xml(package.read("docProps/core.xml") if "docProps/core.xml" in package.namelist() else "<a/>")
        page = mammoth.convert_to_html(
            file, convert_image=lambda image: [], include_embedded_style_map=False, external_file_access=False
        )
    yield Prose.of(
        html_prose(parse_html(page.value)), *(first(about, name) for name in ("title", "creator", "created"))
    )


def epub(path: Path) -> Iterator[Prose]:
    """The chapters in reading order, without the table of contents."""
    with checked_zip(path) as package:
        listing = first(parse_xml(package.read("META-INF/container.xml")), "//rootfile/@full-path") or ""
        book = parse_xml(package.read(listing))
        items = {item.get("id"): item for item in book.xpath("manifest/item")}
        names = [
            posixpath.normpath(posixpath.join(posixpath.dirname(listing), unquote(items[chosen].get("href"))))
            for chosen in book.xpath("spine/itemref/@idref")
            if "html" in items[chosen].get("media-type", "html")
        ]
        if {*names} & _encrypted(package):
            raise LunaError("is locked with DRM. Get a copy without it.")
        chapters = [html_prose(parse_html(_decoded(package.read(name))), _is_contents) for name in names]
    authors = "; ".join(first(name, ".") or "" for name in book.xpath("metadata//creator"))
    title, date = first(book, "metadata//title"), first(book, "metadata//date")
    yield without_licence(Prose.of("\n\n".join(filter(None, chapters)), title, authors, date))


def _decoded(chapter: bytes) -> str:
    """The standard allows UTF-8, and UTF-16 with a BOM."""
    return chapter.decode("utf-16" if chapter[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")


def _encrypted(package: zipfile.ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in package.namelist():
        return set()
    return set(map(unquote, parse_xml(package.read("META-INF/encryption.xml")).xpath("//CipherReference/@URI")))


def _is_contents(element: Any) -> bool:
    return bool(element.tag == "nav")
