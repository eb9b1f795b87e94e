"""Lay out a report as one HTML file that loads nothing and runs nothing."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2

from luna_db import display
from luna_db.charts.canvas import Picture
from luna_db.version import VERSION


@dataclass
class Table:
    title: str
    # The SQL that gives the rows, or else the command.
    source: str
    columns: list[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    wide: bool = False


@dataclass
class Figure:
    picture: Picture
    caption: str
    command: str

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.picture.encoded("svg")).decode()


@dataclass
class Section:
    title: str
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


def page(name: str, sections: list[Section]) -> str:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return template.render(
        name=display.inert(name), sections=sections, cell=display.cell, inert=display.inert, version=VERSION
    )
