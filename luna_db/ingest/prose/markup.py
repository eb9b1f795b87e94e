"""Turn a tree of HTML or XML into prose, with the breaks that a reader would see."""

import re
from collections.abc import Callable, Collection
from typing import Any

from lxml import etree

from luna_db.errors import LunaError

# No parsed text holds these, so they can stand for the breaks and spaces that must outlast the collapsing.
_PARAGRAPH, _LINE, _SPACE = "\x01", "\x02", "\x03"
_HTML_BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table td th tr ul".split()
)
_UNSEEN = frozenset(
    "annotation audio button canvas del iframe noframes noscript object rp rt script select style svg template "  # noqa: SIM905
    "textarea title video".split()
)
_COUNTERS = re.compile(r"\b(noteref|backlink|pagebreak|pagenum|lnum|linenum|linenos?|sdfootnotesym)\b")


def parse_xml(content: str | bytes) -> Any:
    """Only the file's own entities are expanded, and libxml2 refuses those that swell."""
    encoding, data = ("utf-8", content.encode()) if isinstance(content, str) else (None, content)
    parser = etree.XMLParser(encoding=encoding, resolve_entities="internal", no_network=True, load_dtd=False)
    root = etree.fromstring(data.lstrip(), parser)
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
    return root


def parse_html(text: str) -> Any:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, no_network=True)
    # libxml2 would drop what follows these tags, and gives no tree at all for no text.
    root = etree.fromstring((re.sub(r"(?i)</(html|body)\s*>", "", text) + "<br>").encode(), parser)
    for error in parser.error_log.filter_from_fatals():
        raise LunaError(f"cannot be read past line {error.line} ({error.message.split(',')[0]}). Mend its tags there.")
    return root


def first(root: Any, *paths: str) -> str | None:
    """The text at the first of some XPaths that has any."""
    return next(filter(None, (str(root.xpath(f"normalize-space({path})")) for path in paths)), None)


def flattened(root: Any, blocks: Collection[str], lines: Collection[str], skip: Callable[[Any], bool]) -> str:
    """`blocks` are the tags that make a paragraph, and `lines` those that end a line."""
    pieces, verbatim = [], 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, text = element.tag, element.tail if element is not root else None
        verbatim += (tag == "pre") * (1 if event == "start" else -1)
        if event == "start" and skip(element):
            walk.skip_subtree()
            continue
        if event == "start":
            text = element.text
        pieces.append(_PARAGRAPH if tag in blocks else _LINE if tag in lines and event == "end" else "")
        if text:
            pieces.append(text.replace("\n", _LINE).replace(" ", _SPACE) if verbatim else text)
    text = re.sub(r"[ \t\r\n\f]{2,}|[\t\r\n\f]", " ", "".join(pieces))
    paragraphs = (part.strip(f" {_LINE}") for part in text.split(_PARAGRAPH))
    text = "\n\n".join(filter(str.strip, paragraphs))
    return text.replace(f" {_LINE}", _LINE).replace(f"{_LINE} ", _LINE).replace(_LINE, "\n").replace(_SPACE, " ")


def html_prose(root: Any, skip: Callable[[Any], bool] = lambda element: False) -> str:
    for raised in root.iter("sup"):
        if (raised.text or "").isdigit():  # or 1850² would be 18502
            raised.text = f" {raised.text}"
    return flattened(root, _HTML_BLOCKS, ["br"], lambda element: is_unseen(element) or skip(element))


def is_unseen(element: Any) -> bool:
    """Whether an element of HTML is no part of the prose: it is hidden, or numbers a page, a line or a note."""
    attributes = element.attrib
    if element.tag in _UNSEEN or not attributes:
        return element.tag in _UNSEEN
    if element.tag == "a" and attributes.get("href", "").startswith("#"):
        mark = r"\W*\d*\W*" if element.getparent().tag == "sup" or element.find("sup") is not None else r"\W*|\[\d+\]"
        if re.fullmatch(mark, "".join(element.itertext())):
            return True
    hidden = "hidden" in attributes or "display:none" in attributes.get("style", "").replace(" ", "")
    kinds = " ".join(attributes.get(name, "") for name in ("class", "role", "epub:type"))
    # A page that its scripts reveal is still the page.
    return (hidden and element.tag not in ("html", "body")) or bool(_COUNTERS.search(kinds))
