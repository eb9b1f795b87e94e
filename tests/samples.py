"""Small files of each format, made from their specifications."""

import io
import tarfile
import zipfile
import zlib
from xml.sax.saxutils import escape

import openpyxl

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            stored = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, stored)
    return buffer.getvalue()


def tarred(members, compression=""):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            (entry := tarfile.TarInfo(name)).size = len(_bytes(content))
            archive.addfile(entry, io.BytesIO(_bytes(content)))
    return buffer.getvalue()


def docx(paragraphs, raw="", doctype=""):
    body = "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in paragraphs) + raw
    about = (
        '<p xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:t="http://purl.org/dc/terms/"><dc:title>Foxes</dc:title>'
        "<dc:creator>A. Writer</dc:creator><t:created>2020-01-02T03:04:05Z</t:created></p>"
    )
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
            "word/document.xml": f"{doctype}<w:document {WORD}><w:body>{body}</w:body></w:document>",
            "docProps/core.xml": about,
        }
    )


def epub(chapters, more=None, doctype=""):
    """The files are listed, and named, in the opposite of their reading order."""
    pages = {f"c {len(chapters) - number}": body for number, body in enumerate(chapters)}
    items = "".join(
        f'<item id="{name}" href="{name.replace(" ", "%20")}.xhtml" media-type="application/xhtml+xml"/>'
        for name in sorted(pages)
    )
    spine = "".join(f'<itemref idref="{name}"/>' for name in pages)
    listing = (
        f'{doctype}<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
        "<dc:title>Foxes</dc:title><dc:creator>A. Writer</dc:creator><dc:date>2020-01-02</dc:date></metadata>"
        f"<manifest>{items}</manifest><spine>{spine}</spine>{'&big;' * bool(doctype)}</package>"
    )
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
            "b/book.opf": listing,
            **{
                f"b/{name}.xhtml": f"<html><head><title/></head><body>{page}</body></html>"
                for name, page in pages.items()
            },
            **(more or {}),
        }
    )


def tei(body, doctype=""):
    return (
        f'<?xml version="1.0"?>{doctype}<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt>'
        "<title>Foxes</title><author>A. Writer</author></titleStmt><sourceDesc><bibl><date>2 January 2020</date></bibl>"
        f"</sourceDesc></fileDesc></teiHeader><text><body>{body}</body></text></TEI>"
    )


def html(body):
    return (
        '<!doctype html><html><head><title>Foxes</title><meta name="Author" content="A. Writer">'
        f'<meta property="article:published_time" content="2020-01-02T03:04:05Z"></head><body>{body}</body></html>'
    )


def pdf(pages):
    """A page is a list of lines, or the bytes of its packed content."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        b"<</Title(Foxes)/Author(A. Writer)/CreationDate(D:20200102030405Z)>>",
    ]
    for page in pages:
        if not isinstance(page, bytes):
            page = zlib.compress(
                f"BT /F 12 Tf 14 TL 50 750 Td {''.join(f'({line}) Tj T* ' for line in page)}ET".encode()
            )
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
            % (len(objects) + 2),
            b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(page), page),
        ]
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer\n<</Size %d/Root 1 0 R/Info 4 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return data + table + trailer % (len(objects) + 1, len(data))


def subtitles(cues, vtt=False):
    mark = "." if vtt else ","
    blocks = (f"{n}\n00:00:{n:02}{mark}000 --> 00:00:{n:02}{mark}900\n{cue}\n\n" for n, cue in enumerate(cues, 1))
    return "WEBVTT\n\nNOTE a remark\n\n" * vtt + "".join(blocks)


def gutenberg(text, title="Foxes"):
    return (
        f"The Project Gutenberg eBook of {title}\n\nTitle: {title}\n\nAuthor: A. Writer\n\n"
        f"Release date: January 2, 2020 [eBook #1]\n\n*** START OF THE PROJECT GUTENBERG EBOOK {title.upper()} ***\n\n"
        f"Produced by some volunteers\nand their friends\n\n{text}\n\n"
        f"*** END OF THE PROJECT GUTENBERG EBOOK {title.upper()} ***\n\nSTART: FULL LICENSE\n\nSome terms of use.\n"
    )


def xlsx(sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def ods(rows, repeats=""):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        kind, name = ("float", "value") if isinstance(value, int | float) else ("date", "date-value")
        return f'<table:table-cell office:value-type="{kind}" office:{name}="{value}"/>'

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    table = "".join(f"<table:table-row {repeats}>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{table}</table:table></office:spreadsheet></office:body>'
            "</office:document-content>",
        }
    )


def every_document(paragraphs):
    """The same paragraphs in each format of prose."""
    tagged = "".join(f"<p>{escape(text)}</p>" for text in paragraphs)
    return {
        "a.html": html(tagged).encode(),
        "a.xml": tei(tagged).encode(),
        "a.docx": docx(paragraphs),
        "a.epub": epub([tagged]),
        "a.pdf": pdf([paragraphs]),
        "a.srt": subtitles(paragraphs).encode(),
        "a.vtt": subtitles(paragraphs, vtt=True).encode(),
        "a.md": "\n\n".join(paragraphs).encode(),
    }
