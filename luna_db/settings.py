"""The choices that are fixed when a file is built, and stored in it."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

from luna_db.errors import LunaError, require_count
from luna_db.rule import Rule

MAX_ORDER = 10
# The longest n-gram that is listed from positions. Each of its tokens is a column of a query.
LONGEST_WINDOW = 200

# One id marks both ends of a document: the start in a context, the end as a next token.
# Tokens are numbered from 1 in the order of their text.
BOUNDARY = 0
# The id of any token that the corpus lacks. It matches no stored row.
UNKNOWN = -1
# In a pruned table, the last id of the one cell that sums all of a row's pruned cells.
RARE = -2

# The name of a document's file on its way in. It is stored as `source`, unless an input has such a column.
FILE = "_luna_source"
# How its row was laid out, which is stored in `_luna.forms`.
FORM = "_luna_form"

_NO_ATTRIBUTES = ("word", "token", "position", "text", "doc_id")

LEFT_OUT = "which --counts-only left out. Build the file again without that option."


@dataclass(frozen=True)
class Settings:
    unit: str = "word"
    order: int = 5
    lowercase: bool = False
    # The share of documents that is set aside, and not counted.
    holdout: float = 0.0
    # N-grams above order 1 that occur fewer times are pruned.
    min_count: int = 1
    counts_only: bool = False
    # Whether the order of the suffixes is stored.
    index: bool = False
    rule: Rule = field(default_factory=lambda: Rule.of("word"), repr=False)
    # The list columns of the documents that give their tokens, if the rule does not cut them, and their attributes.
    tokens: str | None = None
    attributes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_count("--order", self.order, 1, MAX_ORDER)
        require_count("--min-count", self.min_count, 1)
        if not (isinstance(self.holdout, int | float) and 0 <= self.holdout < 1):
            raise LunaError(f"--holdout cannot be {self.holdout!r}. Give a share below 1, such as 0.1.")
        if self.index:
            self.require_documents("--index")
        for name in self.attributes:
            self.require_documents("--attribute")
            if not re.fullmatch(r"[^\W\d]\w*", name) or name in (*_NO_ATTRIBUTES, self.tokens):
                raise LunaError(
                    f"an attribute cannot be named {name!r}. Use letters, digits and _, and neither the column of "
                    f"--tokens nor one of {', '.join(_NO_ATTRIBUTES)}."
                )
            if self.attributes.count(name) > 1:
                raise LunaError(f"two attributes are named {name}. Name each once.")

    def require_tokens(self) -> None:
        if self.attributes and not self.tokens:
            raise LunaError(
                "--attribute gives a value for each of the tokens in a list column. Name that with --tokens; "
                "or for a file with a token a line, add --input-format vertical."
            )

    def with_index(self, index: bool | None) -> Self:
        """Unless asked, a file of characters has none: it would be three times the size."""
        return replace(self, index=self.rule.wordlike and not self.counts_only if index is None else bool(index))

    @property
    def text_tables(self) -> list[str]:
        return ["documents"] * (not self.counts_only) + ["holdout"] * bool(self.holdout)

    @property
    def counted_columns(self) -> str:
        """SQL for the columns that a document's tokens come from."""
        return "text" if self.tokens is None else 'text, "{}"'.format(self.tokens.replace('"', '""'))

    @property
    def pruned(self) -> bool:
        return self.min_count > 1 and self.order > 1

    @property
    def lossy(self) -> bool:
        """Whether a rare n-gram's count is gone for good."""
        return self.pruned and self.counts_only

    @property
    def answered_order(self) -> int:
        """The longest n-gram whose count is read from the tables. Longer ones are counted from positions."""
        return 1 if self.pruned and not self.counts_only else self.order

    def knows(self, length: int) -> bool:
        """Whether n-grams of a length can be counted, from the tables or else from the text."""
        return length <= self.order or not self.counts_only

    def require_documents(self, what: str) -> None:
        if self.counts_only:
            raise LunaError(f"{what} needs the documents, {LEFT_OUT}")

    def require_unpruned(self, what: str, otherwise: str = "") -> None:
        if self.pruned:
            raise LunaError(
                f"{what} needs the n-grams that --min-count {self.min_count} left out. "
                f"{otherwise + ', or build' if otherwise else 'Build'} the file again without that option."
            )

    @property
    def orders(self) -> range:
        return range(1, self.order + 1)
