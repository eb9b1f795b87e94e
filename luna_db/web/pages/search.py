"""One box for phrases, patterns and CQL: counts, a trend, a concordance, neighbours and spread."""

import re
from typing import Any

from luna_db.errors import LunaError
from luna_db.web import drawing
from luna_db.web.pages.page import Page
from luna_db.web.questions import Question, Table
from luna_db.web.visit import Visit

MODES = {"": "Words or CQL", "pattern": "Words and patterns", "cql": "CQL", "substring": "Parts of words"}
_SORTS = {"": "Reading order", "left": "Word to the left", "match": "The match", "right": "Word to the right"}
_MOST_QUERIES, _LINES, _LAST_PAGE, _MOST_PARTS = 6, 25, 4_000, 20_000


def matching(visit: Visit) -> tuple[list[str], dict[str, bool]]:
    """The queries in the box, and how to read them. A comma parts two, unless it has a backslash or is in CQL."""
    typed, mode = visit.text("q").strip(), visit.choice("mode", MODES)
    cql = mode == "cql" or (
        not mode and bool(re.match(r"""[(\s]*(\[\s*(\]|[(!\s]*\w+\s*!?=)|"[^"\s]*"\s*($|["(%?*+{|[]))""", typed))
    )
    queries = (
        [typed]
        if cql or not typed.strip(", ")
        else [one.strip().replace(r"\,", ",") for one in re.split(r"(?<!\\),", typed)]
    )
    options = {"cql": cql, "substring": mode == "substring", "ignore_case": visit.flag("any_case")}
    return list(dict.fromkeys(filter(None, queries))), options


class Search(Page):
    modes, sorts = MODES, _SORTS

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.queries, reading = matching(visit)
        if len(self.queries) > _MOST_QUERIES:
            raise LunaError(rf"Up to {_MOST_QUERIES} queries can be compared. For a comma inside a phrase, write \,")
        self.which = min(visit.count("which", 0, 0, _MOST_QUERIES), max(len(self.queries) - 1, 0))
        self.number, self.sample = visit.count("page", 1, 1, _LAST_PAGE), visit.count("sample", 0, 0, 1_000)
        self.columns = {name: name for name in self.facts.columns}
        self.parts = {name: name for name, column in self.facts.columns.items() if column.distinct <= _MOST_PARTS}
        self.shown = {"": "Nothing more"} | self.columns | {name: name for name in self.settings.attributes}
        usual = min(self.parts, key=self._unfit_for_a_trend, default="")
        self.by = visit.choice("by", self.parts, usual)
        if self.queries:
            self._ask({**reading, "where": visit.where})

    def _unfit_for_a_trend(self, name: str) -> tuple[bool, bool, int]:
        column = self.facts.columns[name]
        return column.distinct > 300, not column.ordered, 0 if column.ordered else column.distinct

    def _ask(self, options: dict[str, Any]) -> None:
        visit, query = self.visit, self.queries[self.which]
        patterns = not (options["cql"] or options["substring"]) and any(re.search("[*|]", one) for one in self.queries)
        counting = {**options, "patterns": patterns}
        lines = {
            "top": _LINES,
            "skip": _LINES * (self.number - 1) or None,
            "width": 60,
            "sort": visit.choice("sort", _SORTS) or None,
            "sample": self.sample or None,
            "seed": (visit.count("seed", 0, 0, 10**9) if self.sample else 0) or None,
            "show": visit.choice("show", self.shown) or None,
        }
        near = {**options, "substring": None, "top": 10, "no_punctuation": self.settings.rule.wordlike}

        def chosen(row: tuple[Any, ...]) -> str | None:
            return (
                visit.changed(which=self.queries.index(row[0]), page=None)
                if self.facts.has_text and self.queries[1:]
                else None
            )

        self.questions = {
            "counts": Question("Counts", "count", self.queries, counting, chosen),
            "lines": Question("Concordance", "find", query, options | lines, self._document, "lines"),
            "spread": Question("Dispersion", "dispersion", self.queries, options),
        }
        if self.by:
            self.questions["trend"] = Question("Trend", "count", self.queries, counting | {"by": self.by}, look="trend")
        if not options["substring"]:
            self.questions["near"] = Question("Neighbours", "near", query, near, self.lines_of)

    def _document(self, line: tuple[Any, ...]) -> str:
        state = {key: self.visit.state.get(key) for key in ("q", "mode", "any_case", "which")}
        return self.visit.link("document", id=line[0], **state, before=line[1][-30:], at=line[2][:60] + line[3][:30])

    def total(self, lines: Table) -> int:
        """How many lines there are to page through."""
        total = max((note.total for note in lines.notes if hasattr(note, "total")), default=0)
        return min(total, self.sample or total)

    def last_page(self, lines: Table) -> int:
        return min(-(-self.total(lines) // _LINES), _LAST_PAGE)

    def chart(self, table: Table) -> drawing.Lines | drawing.Bars | None:
        def link(part: object) -> str | None:
            return None if part is None else self.visit.changed(**{f"is.{self.by}": part}, page=None)

        return drawing.trend(self.queries, table.rows, ordered=self.facts.columns[self.by].ordered, link=link)

    def table(self, name: str) -> Table:
        if name == "trend" and name not in self._tables:
            self._tables[name] = Table.of(self.corpus, self.questions[name], _MOST_QUERIES * (_MOST_PARTS + 1))
        return super().table(name)
