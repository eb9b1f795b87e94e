"""Join tokens into text that reads naturally."""

from collections.abc import Sequence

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
BYTES = {chr(byte): byte for byte in range(128)} | {f"\\x{byte:X}": byte for byte in range(128, 256)}


def render(unit: str, tokens: Sequence[str], prompt: str = "", prompt_tokens: Sequence[str] = ()) -> str:
    """The prompt as it was typed, then the tokens."""
    if unit == "char":
        return prompt + "".join(tokens)
    if unit == "byte":
        return prompt + bytes(map(BYTES.__getitem__, tokens)).decode(errors="replace")
    if unit == "word":
        rest = "".join(_spaced([*prompt_tokens, *tokens])[len(prompt_tokens) :])
    else:
        rest = " " + " ".join(tokens) if tokens else ""
    if not prompt or (prompt[-1].isspace() and rest[:1] == " "):
        return prompt + rest.lstrip(" ")
    return prompt.rstrip(" ") + rest if rest else prompt


def render_cycle(unit: str, tokens: list[str]) -> str:
    """One period, turned if need be so that it does not start inside a character."""
    if unit == "byte":
        start = next((place for place, token in enumerate(tokens) if BYTES[token] >> 6 != 0b10), 0)
        tokens = tokens[start:] + tokens[:start]
    return render(unit, tokens)


def _spaced(tokens: list[str]) -> list[str]:
    """Each token, with the space that goes before it."""
    pieces = []
    open_quotes: set[str] = set()
    gap = ""
    for token in tokens:
        if token not in _SPACING:
            pieces.append(gap + token)
            gap = " "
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
