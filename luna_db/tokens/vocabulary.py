"""Translate between tokens and their ids, by query at first and from memory once that pays."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luna_db.arrays import Ints, Runs, offsets_of
from luna_db.errors import require_text
from luna_db.rule import Rule
from luna_db.settings import BOUNDARY, UNKNOWN
from luna_db.store.loading import LoadWhenCheaper
from luna_db.store.session import Session
from luna_db.tokens.tokenizer import tokenizer_of

# A list of tokens. None is a boundary of the document.
Tokens = Sequence[str | None]

# A token as a Python string, with its entries in an array and a dictionary.
_TYPE_BYTES = 200
# Below this, texts are tokenised by a query, which spares loading Arrow and the vocabulary.
FEW_CHARACTERS = 20_000


class Vocabulary:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.tokenizer = tokenizer_of(session)
        self.between = session.settings.rule.between
        # The number of types, which is also the highest id.
        self.size = session.totals.types
        self._loading = LoadWhenCheaper(rows_per_query=5_000)

    def tokenize(self, text: str, *, at_start: bool = False) -> Tokens:
        [tokens] = self.tokenize_all([text])
        return [None, *tokens] if at_start else tokens

    def tokenize_all(self, texts: list[str]) -> list[list[str]]:
        return self.tokenizer.split(list(map(require_text, texts)))

    def runs(self, texts: list[str]) -> Runs:
        """The ids of any number of texts as they were typed."""
        if sum(map(len, texts)) < FEW_CHARACTERS:
            return self.listed(self.tokenize_all(texts))
        from luna_db.ingest.documents import normalised, strings

        encoded = self.tokenizer.encode(strings(normalised(texts, trim=False), "a phrase"))
        return Runs(ids_among(self.column, encoded.tokens).take(encoded.codes), encoded.offsets)

    def listed(self, token_lists: list[list[str]]) -> Runs:
        ids = np.array(self.ids(list(chain.from_iterable(token_lists))), np.int32)
        return Runs(ids, offsets_of(token_lists))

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

    def cuts_like(self, other: "Vocabulary") -> bool:
        ours, theirs = self.session.settings, other.session.settings
        if ours.rule != theirs.rule and ours.rule.subwords and theirs.rule.subwords:  # one tokeniser has many files
            return ours.lowercase == theirs.lowercase and ours.rule.model.get_vocab() == theirs.rule.model.get_vocab()
        return (ours.rule, ours.lowercase) == (theirs.rule, theirs.lowercase)

    def of_model(self, rule: Rule, tokens: Any) -> "Vocabulary":
        """A stored model's own, which is this one if they are the same."""
        if rule != self.session.settings.rule:
            return ListedVocabulary(self.session.sibling(replace(self.session.settings, rule=rule)), tokens)
        same = len(tokens) == self.size and tokens.equals(self.column)
        return self if same else ListedVocabulary(self.session, tokens)

    def _worth_loading(self, wanted: int) -> bool:
        return self._loading.should_load(self.size, 1 + wanted // 200) and self.size * _TYPE_BYTES < self.session.room

    def _select(self, columns: str, key: str, values: list[Any]) -> list[tuple[Any, ...]]:
        if len(values) > 200:
            return self.session.rows(f"SELECT {columns} FROM _luna.types WHERE {key} IN (SELECT unnest(?))", [values])
        marks = ", ".join("?" * len(values)) or "NULL"
        return self.session.rows(f"SELECT {columns} FROM _luna.types WHERE {key} IN ({marks})", values)

    @cached_property
    def column(self) -> Any:
        """Every token in id order, as an Arrow array."""
        return self.session.arrow("SELECT token FROM _luna.types")["token"].combine_chunks()

    @cached_property
    def _tokens(self) -> NDArray[np.object_]:
        tokens = self.session.arrays("SELECT token FROM _luna.types")["token"]
        return np.concatenate([np.array([None]), tokens])

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self._tokens.tolist(), range(self.size + 1), strict=True))


class ListedVocabulary(Vocabulary):
    """A model's own tokens, given as a sorted Arrow array. The session's settings say how text is cut."""

    def __init__(self, session: Session, column: Any) -> None:
        super().__init__(session)
        self.column, self.size = column, len(column)

    def _worth_loading(self, wanted: int) -> bool:
        return True

    @cached_property
    def _tokens(self) -> NDArray[np.object_]:
        return np.concatenate([np.array([None]), self.column.to_numpy(zero_copy_only=False)])


def ids_among(types: Any, tokens: Any) -> Ints:
    """The corpus's id for each of some distinct tokens."""
    import pyarrow.compute as pc

    # Looking the corpus's types up among the tokens needs only a small hash table.
    codes = pc.index_in(types, tokens).fill_null(-1).to_numpy()
    ids = np.full(len(tokens) + 1, UNKNOWN, np.int32)
    ids[codes] = np.arange(1, len(codes) + 1)
    return ids[:-1]
