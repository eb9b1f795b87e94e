"""What the readers hand back, and the little that they share."""

import datetime
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass
class Prose:
    """`text` has a blank line between paragraphs."""

    text: str
    title: str | None = None
    author: str | None = None
    date: datetime.date | None = None
    hints: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, title: str | None, author: str | None, date: str | None) -> "Prose":
        title, author = (" ".join((value or "").split()) or None for value in (title, author))
        title, author = (None if value in ("Unknown Title", "Unknown Author") else value for value in (title, author))
        return cls(text, title, author, _day(date or ""))


@dataclass(frozen=True)
class Sheet:
    name: str
    path: Path
    hidden: bool


def _day(spelled: str) -> datetime.date | None:
    """A year or a month stands for its first day."""
    with suppress(ValueError):
        if iso := re.match(r"\s*(?:D:)?(\d{4})-?(\d\d)(?:-?(\d\d)|\s*$)", spelled):
            return datetime.date(int(iso[1]), int(iso[2]), int(iso[3] or 1))
    with suppress(ValueError):
        if (year := re.search(r"\b\d{4}\b", spelled)) and not re.search(r"\d[-/.]\d\d?[-/.]\d", spelled):
            before = spelled[: year.start()].lower()
            month = next((number for number, name in enumerate(_MONTHS, 1) if name in before), None)
            day = re.search(r"\b\d\d?(?!\d)", before) if month else None
            return datetime.date(int(year[0]), month or 1, int(day[0]) if day else 1)
    return None


def checked_zip(path: Path) -> zipfile.ZipFile:
    """A library may stop reading a part before its checksum, so all are checked first."""
    package = zipfile.ZipFile(path)
    if broken := package.testzip():
        raise zipfile.BadZipFile(f"{broken} fails its checksum")
    return package
