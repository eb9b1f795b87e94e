"""The seam between text and tokens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from luna_db.arrays import Ints
from luna_db.store.session import Session
from luna_db.tokens.patterns import PatternTokenizer
from luna_db.tokens.subwords import SubwordTokenizer

if TYPE_CHECKING:
    from luna_db.tokens.encoding import Encoded


class Tokenizer(Protocol):
    def split(self, texts: list[str]) -> list[list[str]]:
        """The tokens of a few texts as they were typed."""

    def encode(self, texts: Any) -> Encoded:
        """The tokens of an Arrow array of normalised texts."""

    def places(
        self, texts: list[str], types: Sequence[str], codes: Ints, firsts: Ints, lasts: Ints
    ) -> tuple[Ints, Ints]:
        """Where some runs of tokens start and stop in normalised texts, whose tokens are `types[codes]`.

        The texts are laid end to end, as are their tokens. Each run is given by its first token and its last,
        and the codes may stop after the last run.
        """

    def join(self, tokens: Sequence[str], prompt: str = "", prompt_tokens: Sequence[str] = ()) -> str:
        """The prompt as it was typed, then the tokens as text that reads naturally."""

    def spell(self, tokens: Any) -> Any:
        """The bytes that each of an Arrow array of tokens stands for."""


def tokenizer_of(session: Session) -> Tokenizer:
    return SubwordTokenizer(session) if session.settings.rule.subwords else PatternTokenizer(session)
