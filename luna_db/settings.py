"""The choices that are fixed when a file is built, and stored in it."""

from dataclasses import dataclass

from luna_db.errors import LunaError, require_choice, require_count

UNITS = ("word", "whitespace", "char", "byte")
MAX_ORDER = 10
# The longest n-gram that is listed from positions. Each of its tokens is a column of a query.
LONGEST_WINDOW = 1000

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
    # The share of documents that is set aside, and not counted.
    holdout: float = 0.0

    def __post_init__(self) -> None:
        require_choice("--unit", self.unit, UNITS)
        require_count("--order", self.order, 1, MAX_ORDER)
        if not (isinstance(self.holdout, int | float) and 0 <= self.holdout < 1):
            raise LunaError(f"--holdout cannot be {self.holdout!r}. Give a share below 1, such as 0.1.")

    @property
    def text_tables(self) -> list[str]:
        return ["documents", "holdout"] if self.holdout else ["documents"]

    @property
    def spaced(self) -> bool:
        """Whether whitespace separates tokens, rather than being one."""
        return self.unit in ("word", "whitespace")

    @property
    def orders(self) -> range:
        return range(1, self.order + 1)
