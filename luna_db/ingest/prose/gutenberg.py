"""Take Project Gutenberg's header and licence off its books. A file may hold several, end to end."""

import re
from collections.abc import Iterable, Iterator

from luna_db.errors import LunaError
from luna_db.ingest.prose.found import Prose

_START = re.compile(r"(?im)^\W*(\* ?START OF (THE|THIS) PROJECT GUTENBERG|END[* ]THE SMALL PRINT)")
_END = re.compile(r"(?i)\W*END OF (THE |THIS )?PROJECT GUTENBERG")
# The rest of a marker that took two lines, and the volunteers' credit.
_OPENING = re.compile(r"\A(.*\w\W*\*\*\*\n)?\s*((Produced by|E-?text prepared by|Transcribed from) (.+\n)+)?")
# A licence and a header together are about half as long.
_MOST_OUTSIDE = 50_000


def is_book(start: str) -> bool:
    return "gutenberg" in start[:500].lower() and bool(_START.search(start))


def books(lines: Iterable[str], name: str) -> Iterator[Prose]:
    outside, header = "", ""
    inside: list[str] | None = None
    for line in lines:
        starts = _START.match(line)
        if inside is not None and (starts or _END.match(line)):
            yield _book(header, inside)
            inside = None
        if starts:
            outside, header, inside = "", outside, []
        elif inside is not None:
            inside.append(line)
        elif len(outside := f"{outside}\n{line}") > _MOST_OUTSIDE:
            raise LunaError(
                f"{name} has more text after a Gutenberg book's end than a licence. Put that in a file of its own, "
                "or keep everything with --input-format text."
            )
    if inside is not None:
        yield _book(header, inside)


def without_licence(prose: Prose) -> Prose:
    """The same for a book that came as a web page or an EPUB file."""
    if is_book(prose.text[:_MOST_OUTSIDE]):
        found = list(books(prose.text.split("\n"), "it"))
        prose.text = "\n\n".join(book.text for book in found)
        prose.title, prose.author, prose.hints = (
            found[0].title or prose.title,
            found[0].author or prose.author,
            found[0].hints,
        )
    return prose


def _book(header: str, lines: list[str]) -> Prose:
    fields = (
        re.findall(rf"(?im)^{name} *: *(.+(?:\n +\S.*)*)", header) for name in ("title", "author", "release date")
    )
    book = Prose.of(_OPENING.sub("", "\n".join(lines), count=1), *(found[-1] if found else None for found in fields))
    book.hints = ["Project Gutenberg's header and licence were left out."]
    return book
