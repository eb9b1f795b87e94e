"""Fill the templates. Everything that they print is escaped."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any
from unicodedata import bidirectional
from urllib.parse import parse_qs

import jinja2

from luna_db import display

PAGES = {"": "Overview", "search": "Search", "next": "Next token", "score": "Score", "words": "Words", "sql": "SQL"}
_LONGEST_CELL = 600


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes


def _cell(value: object, column: str = "") -> str:
    if value is None:
        return display.END if column == "token" else ""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        value = str(value).lower() if isinstance(value, bool) else str(value)
    if isinstance(value, str) and len(value) > _LONGEST_CELL:
        value = value[:_LONGEST_CELL] + "…"
    return display.cell(column, value)


def _prose(text: str) -> str:
    """Line ends and tabs stay as they are."""
    return "".join(part if part in "\n\t" else display.inert(part) for part in re.split(r"([\n\t])", text))


def _direction(text: str) -> str:
    """That of the first letter."""
    first = next((kind for kind in map(bidirectional, text) if kind in ("L", "R", "AL")), "L")
    return "ltr" if first == "L" else "rtl"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("luna_db.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"cell": _cell, "prose": _prose, "inert": display.inert, "direction": _direction}
    environment.filters["plural"] = display.plural
    environment.globals["pages"] = PAGES
    return environment


def prepare() -> None:
    for name in _environment().list_templates():
        _environment().get_template(name)


def html(template: str, status: int = 200, **values: Any) -> Reply:
    text = _environment().get_template(f"{template}.html").render(values)
    return Reply(status, {"Content-Type": "text/html; charset=utf-8"}, text.encode(errors="replace"))


def failure(status: int, message: str, query: str) -> Reply:
    """A whole page, or a part of one if that was asked for."""
    return html("failure", status, message=message, part="part" in parse_qs(query), visit=None)
