"""Put spaces between words and punctuation as a writer would."""

from itertools import pairwise
from unicodedata import east_asian_width, name

from luna_db.rule import Rule

_CLOSING = ".,!?;:)]}%…»”、。，！？；：）」』،؟।"
_OPENING = "([{$£€¥₩#«¿¡（「『"
_JOINING = "-/–—"
# For each symbol: whether it takes a space before it, and after it.
_SPACING = (
    dict.fromkeys(_CLOSING, (False, True))
    | dict.fromkeys(_OPENING, (True, False))
    | dict.fromkeys(_JOINING, (False, False))
    | dict.fromkeys("\"'", (True, True))
)
# How Unicode's names start, for the scripts that are written without spaces.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


def _is_unspaced(token: str) -> bool:
    return token >= "\u0e00" and (name(token[0], "").startswith(_UNSPACED) or east_asian_width(token[0]) == "F")


def closed_up(tokens: list[str], rule: Rule) -> list[str]:
    """Each token, with the space that goes before it."""
    pieces = []
    open_quotes: set[str] = set()
    gap = ""
    for previous, token in pairwise([" ", *tokens]):
        if rule.alone and _is_unspaced(token) and _is_unspaced(previous):
            gap = ""
        if token not in _SPACING:
            pieces.append(gap + token)
            gap = "" if rule.elision and token.endswith("'") else " "
            continue
        before, after = _SPACING[token]
        if token in "\"'":
            place = len(pieces)
            opens = token not in open_quotes and not _cannot_open(tokens, place)
            (open_quotes.add if opens else open_quotes.discard)(token)
            before, after = opens, not opens
        pieces.append(gap + token if before else token)
        gap = " " if after else ""
    return pieces


def _cannot_open(tokens: list[str], place: int) -> bool:
    """Whether a quote with no partner is plainly a closing one, or the apostrophe of a plural."""
    if place == 0:
        return False
    following = tokens[place + 1] if place + 1 < len(tokens) else "."
    previous = tokens[place - 1]
    if tokens[place] == "'" and previous.endswith("s") and following.islower():
        return True
    return following in _CLOSING or (previous in "!?." and following.islower())
