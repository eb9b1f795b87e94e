"""Spell users' text and figures for a reader, in a terminal, a picture or a page."""

import math
import re

_SYMBOLS = {"\n": "↵", "\t": "⇥"}
END, NO_VALUE = "⟨end⟩", "⟨none⟩"
# DuckDB's names for the types of numbers.
NUMERIC = re.compile(r"u?(tiny|small|big|huge)int|u?integer|float|double|decimal")
# Only amounts get commas. Any other column may hold years, codes or ids.
_AMOUNT = re.compile(
    r"(\w+_)?(count|total|tokens|types|documents|ngrams|singletons|unknown|held_out|parameters|per_million|perplexity|possible|"
    r"log_likelihood)(_\w+)?|(count|count_star|sum)\(.*"
)
_JOINERS = "\u200c\u200d"


def inert(text: str) -> str:
    """Spell out control codes, direction marks and odd spaces, so that none can act or hide."""
    if text.isprintable():
        return text
    # Inside a word or an emoji, a joiner is part of the spelling.
    spared = _JOINERS if text.strip(_JOINERS) else ""
    return "".join(
        letter if letter.isprintable() or letter in spared else _SYMBOLS.get(letter) or ascii(letter)[1:-1]
        for letter in text
    )


def visible(text: str) -> str:
    """`inert`, with spaces at either end shown too."""
    if text[:1] == " " or text[-1:] == " ":
        text = re.sub(r"^ +|(?<! ) +\Z", lambda spaces: "␣" * len(spaces[0]), text)
    return inert(text)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def decimal(value: float) -> str:
    if value == 0 or not math.isfinite(value) or not 1e-4 <= abs(value) <= 1e6:
        return f"{value:.3g}"
    return f"{value:,.{1 if abs(value) >= 1000 else 2 if abs(value) >= 10 else 4 if abs(value) >= 0.01 else 6}f}"


def cell(column: str, value: object) -> str:
    """A value in a table."""
    if isinstance(value, str):
        return visible(value)
    figure = decimal(value) if isinstance(value, float) else f"{value:,}"
    return figure if _AMOUNT.fullmatch(column) else figure.replace(",", "")
