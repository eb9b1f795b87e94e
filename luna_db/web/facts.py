"""What every page needs to know of a file. It is worked out once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from luna_db.corpus import Corpus
from luna_db.display import NUMERIC
from luna_db.store.statements import identifier
from luna_db.web.questions import Table

_MOST_COLUMNS, _MOST_CHOICES, _LOOKED_AT = 12, 60, 40
_COUNTED = {"none": "Raw counts", "kneser-ney": "Kneser-Ney", "witten-bell": "Witten-Bell", "add-k": "Add-one"}


@dataclass(frozen=True)
class Column:
    name: str
    distinct: int
    # Whether it is a number or a date, and so has a range.
    ordered: bool
    # Its values as text, if they are few; otherwise its least and greatest.
    values: list[str]

    @property
    def listed(self) -> bool:
        return self.distinct <= (8 if self.ordered else _MOST_CHOICES)


@dataclass
class Facts:
    corpus: Corpus
    name: str
    tables: dict[str, Table] = field(default_factory=dict)

    @cached_property
    def info(self) -> dict[str, Any]:
        answer = self.corpus.info()
        return dict(zip(answer.columns, answer.fetchall()[0], strict=True))

    @property
    def has_text(self) -> bool:
        return not self.corpus.settings.counts_only

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Those of the documents that can tell some from others."""
        if not self.has_text:
            return {}
        documents = self.corpus.sql("FROM documents")
        named = zip(documents.columns[2:], (kind.id for kind in documents.types[2:]), strict=True)
        plain = [
            (name, kind) for name, kind in named if kind not in ("list", "array", "struct", "map", "union", "blob")
        ]
        found = (self._column(name, kind) for name, kind in plain[:_LOOKED_AT])
        return {column.name: column for column in [one for one in found if one.distinct > 1][:_MOST_COLUMNS]}

    def _column(self, name: str, kind: str) -> Column:
        documents, value = self.corpus.sql("FROM documents"), identifier(name)
        ordered = bool(NUMERIC.fullmatch(kind)) or kind.startswith(("date", "timestamp"))
        [(distinct, *ends)] = documents.aggregate(
            f"count(DISTINCT {value}), min({value})::VARCHAR, max({value})::VARCHAR"
        ).fetchall()
        if not (column := Column(name, distinct, ordered, ends)).listed:
            return column
        values = (
            documents.filter(f"{value} IS NOT NULL").project(value).distinct().order(value).project(f"{value}::VARCHAR")
        )
        return Column(name, distinct, ordered, [text for (text,) in values.fetchall()])

    @cached_property
    def trained(self) -> dict[str, str]:
        return dict(self.corpus.models().project("model, kind").fetchall())

    @property
    def language_models(self) -> dict[str, str]:
        """The only names that a page may give, with their labels. Any other could be a file, or a download."""
        counted = {
            name: label
            for name, label in _COUNTED.items()
            if name in ("none", "kneser-ney") or not self.corpus.settings.pruned
        }
        networks = {name: name for name, kind in self.trained.items() if kind not in ("svd", "word2vec", "dan")}
        return counted | ({"infinigram": "Longest match"} if self.has_text else {}) | networks

    @property
    def vector_models(self) -> dict[str, str]:
        return {"": "Counted neighbours"} | {name: name for name, kind in self.trained.items() if kind != "dan"}

    @cached_property
    def words(self) -> list[str]:
        """Some tokens to suggest: the commonest of those that are long enough to mean something."""
        query = rf"""
            SELECT token FROM vocabulary WHERE regexp_full_match(token, '\pL[\pL\pM]*')
            ORDER BY strlen(token) < 6, documents > {self.info["documents"] // 2}, count DESC, token LIMIT 3
        """
        return [token for (token,) in self.corpus.sql(query).fetchall()]
