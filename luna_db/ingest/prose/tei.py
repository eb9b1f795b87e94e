"""The text of TEI, as its editors would have it read: corrected, expanded, and with the notes at the end."""

from collections.abc import Iterator
from typing import Any

from luna_db.errors import LunaError
from luna_db.ingest.prose.found import Prose
from luna_db.ingest.prose.markup import first, flattened, parse_xml

_BLOCKS = frozenset(
    "ab argument bibl byline castItem cell closer dateline div docAuthor docDate docImprint epigraph head item label "  # noqa: SIM905
    "lg note opener p salute signed sp speaker stage titlePart trailer u".split()
)
_NOT_READ = ("teiHeader", "fw", "figDesc", "del", "desc", "interpGrp", "spanGrp", "linkGrp", "fs", "binaryObject")
_PREFERRED = ("corr", "reg", "expan", "lem")


def texts(content: str) -> Iterator[Prose]:
    """A teiCorpus gives one for each of its texts."""
    found = parse_xml(content).xpath("descendant-or-self::*[self::TEI or self::TEI.2][text]")
    if not found:
        raise LunaError("has no TEI text element. Check that it is a transcription, and not only a header.")
    for tei in found:
        authors = [" ".join(name.itertext()) for name in tei.xpath("teiHeader//titleStmt/author")]
        title = first(tei, "teiHeader//titleStmt/title")
        yield Prose.of(_prose(tei.find("text")), title, "; ".join(authors), _date(tei))


def _date(tei: Any) -> str | None:
    """When the work was written, or its source published; failing those, this edition."""
    places = ("creation//", "sourceDesc//*[@type = 'firstEdition']//", "sourceDesc//", "publicationStmt//")
    return first(tei, *(f"teiHeader//{place}date{value}" for place in places for value in ("/@when", "")))


def _prose(text: Any) -> str:
    for note in text.xpath(".//note[not(ancestor::note or ancestor::del)]"):
        moved = text.makeelement("note")
        moved.text, moved[:] = note.text, note[:]
        note.text = None
        text.append(moved)
    for mark in text.xpath(".//lb | .//pb | .//cb"):
        if mark.get("break") == "no":  # inside a word
            for before in mark.xpath("preceding::text()[normalize-space()][1]"):
                setattr(before.getparent(), "tail" if before.is_tail else "text", before.rstrip().removesuffix("-"))
            mark.tag, mark.tail = "seg", (mark.tail or "").lstrip()
    for word in text.xpath(".//w[following-sibling::node()[1][self::w]][not(@join)]"):
        word.tail = " "
    for gap in text.iter("pause", "space", "gap", "vocal", "kinesic", "incident"):
        gap.tail = f" {gap.tail or ''}"
    for element in text.xpath(".//note[not(node())]"):
        element.tag = "seg"
    for element in text.xpath(".//choice | .//app"):
        readings = [child for child in element if child.tag in _PREFERRED] or element[:1]
        element.text, element[:] = None, readings[:1]
        for reading in element:
            reading.tail = None
    return flattened(text, _BLOCKS, ["l", "lb", "pb", "cb", "s"], lambda element: element.tag in _NOT_READ)
