"""The main content of a web page, and the prose of Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from luna_db.ingest.prose.found import Prose
from luna_db.ingest.prose.gutenberg import without_licence
from luna_db.ingest.prose.markup import first, html_prose, is_unseen, parse_html

_AROUND = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog", "menu", "menubar"}
_FURNITURE = re.compile(
    r"(?i)\b(\w*nav|navbar|navigation|menu|\w*sidebar|(site|page)?-?(header|footer)|masthead|breadcrumbs?|cookies?"
    r"|banner|share|social|related|ads?|advert\w*)\b"
)
_EMPTY_TAGS = {"br", "hr", "img", "input", "source", "wbr", "p", "li", "td", "tr"}
_BOXES = ("div", "section", "form", "ul", "ol", "table", "td", "p")


def page(text: str) -> Iterator[Prose]:
    root = parse_html(text)
    title = first(root, _meta("og:title"), "//title[not(ancestor::svg)]")
    author = first(root, _meta("author", "dc.creator", "citation_author"))
    stated = re.search(r'"datePublished"\s*:\s*"([^"]+)"', text)
    date = first(
        root,
        _meta("article:published_time", "date", "dc.date", "dcterms.created", "citation_publication_date"),
        "//*[@itemprop = 'datePublished']/@*[name() = 'datetime' or name() = 'content']",
        "(//article//time/@datetime)[1]",
    )
    yield without_licence(Prose.of(_main_content(root), title, author, (stated and stated[1]) or date))


def markdown(text: str) -> Iterator[Prose]:
    from markdown_it import MarkdownIt

    front = re.match(r"---\n((?:[\w-]+:.*\n|[ -]+\S.*\n|\n)+?)---\n", text)
    fields = dict(re.findall(r"""(?m)^(title|author|date): *["'[]?(.*?)["'\]]? *$""", front[1] if front else ""))
    # Footnotes lose their marks. "[Name]: word" is speech, though Markdown takes it for a link's address.
    text = re.sub(r"(?m)^\[\^[\w-]+\]: *|(?<=\S)\[\^[\w-]+\](?![*+?])", "", text[front.end() :] if front else text)
    text = re.sub(r"(?m)^(?=\[[^\]\n]+\]: +[^\s/#]+$)(?!.*\w\.\w)", r"\\", text)
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    # A tag that is only mentioned, and never closed, would hide the rest of the file.
    closed = set(re.findall(r"</(\w+)", rendered)) | _EMPTY_TAGS
    rendered = re.sub(r"<(\w+)", lambda tag: tag[0] if tag[1] in closed else f"&lt;{tag[1]}", rendered)
    yield Prose.of(html_prose(parse_html(rendered)), fields.get("title"), fields.get("author"), fields.get("date"))


def _meta(*names: str) -> str:
    key = "translate(concat(@name, @property), 'ACDEHORTU', 'acdehortu')"
    return f"//meta[{' or '.join(f'{key} = {name!r}' for name in names)}]/@content"


def _main_content(root: Any) -> str:
    """A page is taken at its word where it marks its parts. Otherwise menus are told by their links and names."""
    for element in [element for element in root.iter(etree.Element) if _is_around(element) or is_unseen(element)]:
        element.clear(keep_tail=True)
    marked = root.xpath("(//main | //*[@role = 'main'])[normalize-space()]")[:1]
    articles = root.xpath("//article[not(ancestor::article)]")
    if marked or (len(articles) == 1 and _length(*articles) > _length(root) / 2):
        return html_prose(*(marked or articles))
    whole = _length(root)
    return html_prose(root, lambda element: element.tag in _BOXES and _is_furniture(element, whole))


def _is_around(element: Any) -> bool:
    if element.tag == "header":
        return not element.xpath("ancestor::main | ancestor::article | ancestor::section | ancestor::*[@role = 'main']")
    role = element.get("role", "")
    return role in _AROUND or (element.tag in ("nav", "aside", "footer", "dialog") and "note" not in role)


def _length(*elements: Any) -> float:
    return sum(element.xpath("string-length(normalize-space())") for element in elements)


def _is_furniture(box: Any, whole: float) -> bool:
    links, length = box.xpath(".//a[@href]"), _length(box)
    linked = _length(*links) / max(length, 1)
    if _FURNITURE.search(f"{box.get('id', '')} {box.get('class', '')}".replace("_", "-")):
        return length < whole / 2 and (linked > 0.25 or length < 300)
    return len(links) > 1 and linked > 0.7 and length < whole * 0.9 and not box.xpath(".//h1 | .//p[not(.//a)]")
