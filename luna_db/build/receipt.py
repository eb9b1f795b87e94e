"""What a build, an addition or a removal did."""

from dataclasses import dataclass, field
from pathlib import Path

from luna_db.ingest.documents import Account
from luna_db.settings import Settings


@dataclass
class Receipt:
    settings: Settings
    documents: int
    tokens: int
    # Distinct n-grams of order 1, 2, …
    ngrams: list[int]
    inputs: list[Account] = field(default_factory=list)
    held_out: int = 0
    # The type of each column that the inputs brought.
    columns: dict[str, str] = field(default_factory=dict)
    # How some of them are spelled, in the words of `--column-type`.
    spellings: dict[str, str] = field(default_factory=dict)
    removed: int | None = None
    hints: list[str] = field(default_factory=list)
    path: Path | None = None
    size: int | None = None
    seconds: float = 0.0

    @property
    def types(self) -> int:
        return self.ngrams[0]
