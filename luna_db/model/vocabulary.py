"""Translate between tokens and their ids, by query at first and from memory once that pays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from unicodedata import is_normalized

import numpy as np
from numpy.typing import NDArray

from luna_db.errors import LunaError
from luna_db.model.rental import Rental
from luna_db.settings import BOUNDARY, UNKNOWN
from luna_db.store.session import Session

# A list of tokens. None is a boundary of the document.
Tokens = Sequence[str | None]

# A token as a Python string, with its entries in an array and a dictionary.
_TYPE_BYTES = 200


def require_text(text: object) -> str:
    if not isinstance(text, str):
        raise LunaError(f"expected text, and got the type {type(text).__name__}. Give a string.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise LunaError(f"{text[:80]!a} is not valid Unicode. Type it in UTF-8.") from None
    return text


class Vocabulary:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._rental = Rental(rows_per_query=5_000)

    @cached_property
    def size(self) -> int:
        """The number of types, which is also the highest id."""
        size: int = self._session.value("SELECT distinct_ngrams FROM _luna.orders WHERE ngram_order = 1")
        return size

    def tokenize(self, text: str, *, at_start: bool = False) -> Tokens:
        [tokens] = self.tokenize_all([text])
        return [None, *tokens] if at_start else tokens

    def tokenize_all(self, texts: list[str]) -> list[list[str]]:
        pieces = [
            require_text(text).split(" ") if self._session.settings.spaced else list(require_text(text))
            for text in texts
        ]
        if all(map(self._are_tokens, texts, pieces)):
            return pieces
        if len(texts) == 1:
            return [self._session.value("SELECT tokenize(?)", texts)]
        query = "SELECT list_transform(?::VARCHAR[], lambda typed_text: tokenize(typed_text))"
        token_lists: list[list[str]] = self._session.value(query, [texts])
        return token_lists

    def _are_tokens(self, text: str, pieces: list[str]) -> bool:
        """The tokeniser would leave its own tokens as they are, and planning it costs more than fetching a row."""
        loaded = "_ids" in vars(self)
        return (
            loaded and is_normalized("NFC", text) and text[:1] != "\ufeff" and all(map(self._ids.__contains__, pieces))
        )

    def ids(self, tokens: Tokens) -> list[int]:
        if self._worth_loading(len(tokens)):
            known = self._ids
        else:
            known = dict(self._select("token, id", "token", list(set(tokens))))
        return [BOUNDARY if token is None else known.get(token, UNKNOWN) for token in tokens]

    def tokens(self, ids: Sequence[int] | NDArray[Any]) -> list[Any]:
        """Each id's text, or None for the boundary."""
        ids = np.asarray(ids, np.int64)
        if self._worth_loading(len(ids)):
            return list(self._tokens[ids].tolist())
        known = dict(self._select("id, token", "id", np.unique(ids).tolist()))
        return [known.get(number) for number in ids.tolist()]

    def _worth_loading(self, wanted: int) -> bool:
        return self._rental.should_load(self.size, 1 + wanted // 200) and self.size * _TYPE_BYTES < self._session.room

    def _select(self, columns: str, key: str, values: list[Any]) -> list[tuple[Any, ...]]:
        if len(values) > 200:
            return self._session.rows(f"SELECT {columns} FROM _luna.types WHERE {key} IN (SELECT unnest(?))", [values])
        marks = ", ".join("?" * len(values)) or "NULL"
        return self._session.rows(f"SELECT {columns} FROM _luna.types WHERE {key} IN ({marks})", values)

    @cached_property
    def column(self) -> Any:
        """Every token in id order, as an Arrow array."""
        return self._session.arrow("SELECT token FROM _luna.types")["token"].combine_chunks()

    @cached_property
    def _tokens(self) -> NDArray[np.object_]:
        tokens = self._session.arrays("SELECT token FROM _luna.types")["token"]
        return np.concatenate([np.array([None]), tokens])

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self._tokens.tolist(), range(self.size + 1), strict=True))
