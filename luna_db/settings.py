"""The choices that are fixed when a file is built, and stored in it."""

from dataclasses import dataclass

from luna_db.errors import require_choice, require_count

UNITS = ("word", "whitespace", "char", "byte")
MAX_ORDER = 10

# One id marks both ends of a document: the start in a context, the end as a next token.
# Tokens are numbered from 1 in the order of their text.
BOUNDARY = 0
# The id of any token that the corpus lacks. It matches no stored row.
UNKNOWN = -1


@dataclass(frozen=True)
class Settings:
    unit: str = "word"
    order: int = 5
    lowercase: bool = False

    def __post_init__(self) -> None:
        require_choice("--unit", self.unit, UNITS)
        require_count("--order", self.order, 1, MAX_ORDER)

    @property
    def spaced(self) -> bool:
        """Whether whitespace separates tokens, rather than being one."""
        return self.unit in ("word", "whitespace")

    @property
    def orders(self) -> range:
        return range(1, self.order + 1)
