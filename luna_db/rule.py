"""How text is cut into tokens, as data. A file stores its rule, so it keeps that one whatever later versions do."""

import json
import re
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, Self

from luna_db import bundle
from luna_db.errors import LunaError
from luna_db.extras import require_extra

UNITS = ("word", "whitespace", "char", "byte")
# Python's `str.isspace`, as the inside of a character class.
SPACE = r"\pZ\t-\r\x1c-\x1f\x85"

# How each byte is spelled as a token.
BYTES = {chr(byte): byte for byte in range(128)} | {f"\\x{byte:X}": byte for byte in range(128, 256)}

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Rule:
    """The steps apply in this order. Those that are empty do nothing."""

    # Where letter case is taken away, the capitals that the corpus's language lowers in its own way.
    capitals: Pairs = ()
    # Characters that are left out, as the inside of a class, and those that are read as others.
    dropped: str = ""
    letters: Pairs = ()
    # A pattern for what is a token even in the midst of others.
    alone: str = ""
    # A pattern for one token; or else the tokens are bytes, or come from the text of a tokenizer.json.
    pattern: str = ""
    in_bytes: bool = False
    subwords: str = ""
    # A pattern for the start of a token that is two, with a group for each.
    elision: str = ""
    # Two shortcuts. Text that fits `whole` is one token. Text that `simple`, a pattern of Python's, finds all of is
    # cut as that cuts it.
    whole: str = ""
    simple: str = ""
    # Whether whitespace separates tokens, rather than being in them.
    spaced: bool = False
    # Characters that may or may not end up in a token, and so do not count toward its place in the text.
    placeless: str = ""
    # Whether generated text has no space before a comma, and the like.
    closes_up: bool = False

    @classmethod
    def of(cls, unit: str, *, format_1: bool = False) -> Self:
        fields = (_known()["format-1"] if format_1 else {}).get(unit) or _known()[unit]
        fields = fields | {"pattern": "|".join(fields.get("pattern", ())), "letters": fields.get("letters", {}).items()}
        return cls._of(
            {key: value.replace("${space}", SPACE) if type(value) is str else value for key, value in fields.items()}
        )

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return cls._of(json.loads(stored))

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        pairs: dict[str, Any] = {key: tuple(map(tuple, fields.get(key, ()))) for key in ("capitals", "letters")}
        return cls(**fields | pairs)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def for_language(self, code: str | None) -> Self:
        if code is None:
            return self
        if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", str(code)):
            raise LunaError(f"--language cannot be {code!r}. Give a code, such as tr.")
        return replace(self, capitals=tuple(_known()["capitals"].get(re.split("[-_]", code.lower())[0], {}).items()))

    @property
    def token_bytes(self) -> int:
        """About how much text a token stands for."""
        return 5 if self.spaced else 4 if self.subwords else 1

    @property
    def wordlike(self) -> bool:
        """Whether tokens are words or parts of them, and not characters or bytes."""
        return self.spaced or bool(self.subwords)

    @property
    def between(self) -> str:
        """What stands between the tokens of an n-gram in an answer."""
        return " " * self.wordlike

    @property
    def model(self) -> Any:
        """The subword tokeniser."""
        return _model(self.subwords)


@cache
def _known() -> dict[str, Any]:
    import tomllib  # a file of today's format has no need of it

    return tomllib.loads(bundle.RULES.read_text(encoding="utf-8"))


@cache
def _model(subwords: str) -> Any:
    require_extra("full", "a subword unit", "tokenizers")
    from tokenizers import Tokenizer

    model = Tokenizer.from_str(subwords)
    model.no_padding()
    model.no_truncation()
    model.encode_special_tokens = True  # in a corpus, <|endoftext|> is text like any other
    if getattr(model.model, "dropout", None):
        model.model.dropout = None
    return model
