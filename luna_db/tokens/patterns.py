"""The tokeniser of a rule that is a pattern, or bytes. It runs the macro `tokenize`, so it cannot differ from SQL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import is_normalized

import numpy as np

from luna_db.arrays import Ints
from luna_db.rule import BYTES
from luna_db.store.session import Session
from luna_db.tokens.spacing import closed_up
from luna_db.tokens.widths import Widths

if TYPE_CHECKING:
    from luna_db.tokens.encoding import Encoded


class PatternTokenizer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._rule = session.settings.rule

    def split(self, texts: list[str]) -> list[list[str]]:
        # Planning the macro costs several times as much as fetching a row.
        if None not in (simple := list(map(self._simply, texts))):
            return [tokens or [] for tokens in simple]
        if len(texts) == 1:
            return [self._session.value("SELECT tokenize(?)", texts)]
        query = "SELECT list_transform(?::VARCHAR[], lambda typed_text: tokenize(typed_text))"
        token_lists: list[list[str]] = self._session.value(query, [texts])
        return token_lists

    def _simply(self, text: str) -> list[str] | None:
        rule, lowercase = self._rule, self._session.settings.lowercase
        if not is_normalized("NFC", text) or {"\ufeff", "\r"} & {*text} or (lowercase and not text.isascii()):
            return None
        plain = text.translate(str.maketrans(dict(rule.capitals))).lower() if lowercase else text
        plain = plain.translate(str.maketrans(dict(rule.letters)))
        tokens = re.findall(rule.simple, plain) if rule.simple else []
        return tokens if "".join(tokens) == ("".join(plain.split()) if rule.spaced else plain) else None

    def encode(self, texts: Any) -> Encoded:
        from luna_db.tokens import encoding

        return encoding.by_pattern(self._session, texts)

    def places(
        self, texts: list[str], types: Sequence[str], codes: Ints, firsts: Ints, lasts: Ints
    ) -> tuple[Ints, Ints]:
        widths = Widths.of(self._session.settings, by_letters=False)
        sizes = np.ones(len(types), np.int64) if self._rule.in_bytes else widths.of_each(types)
        return widths.of_runs(texts, sizes.take(codes), firsts, lasts)

    def join(self, tokens: Sequence[str], prompt: str = "", prompt_tokens: Sequence[str] = ()) -> str:
        if self._rule.in_bytes:
            return prompt + bytes(map(BYTES.__getitem__, tokens)).decode(errors="replace")
        if not self._rule.spaced:
            return prompt + "".join(tokens)
        if self._rule.closes_up:
            rest = "".join(closed_up([*prompt_tokens, *tokens], self._rule)[len(prompt_tokens) :])
        else:
            rest = " " + " ".join(tokens) if tokens else ""
        if not prompt or (prompt[-1].isspace() and rest[:1] == " "):
            return prompt + rest.lstrip(" ")
        return prompt.rstrip(" ") + rest if rest else prompt

    def spell(self, tokens: Any) -> Any:
        import pyarrow as pa

        if self._rule.in_bytes:
            return pa.array([bytes([BYTES[token]]) for token in tokens.to_pylist()], pa.binary())
        return tokens.cast(pa.binary())
