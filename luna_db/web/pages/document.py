"""One document, with a query's matches marked. A long one comes a stretch at a time."""

from luna_db.errors import LunaError
from luna_db.web.pages.page import Page
from luna_db.web.pages.search import matching
from luna_db.web.questions import Question, Table
from luna_db.web.visit import Visit

_STRETCH = 20_000


class Document(Page):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.doc_id = visit.count("id", 1, 1, 2**53)
        queries, options = matching(visit)
        self.query = queries[min(visit.count("which", 0, 0, 99), len(queries) - 1)] if queries else None
        pieces = self.corpus.marked(self.doc_id, self.query, **options).fetchall()
        if not pieces:
            raise LunaError(f"This file has no document {self.doc_id}. It may have been rebuilt; search again.")
        whole, before = "".join(text for text, _ in pieces), visit.text("before")
        # The line that led here is known by its own text, so the link outlives a change of sort or sample.
        found = whole.find(before + visit.text("at")) if visit.flag("at") else -1
        self.focus, self.size = found + len(before) if found >= 0 else None, len(whole)
        self.start = visit.count(
            "start", max((self.focus or 0) - _STRETCH // 2, 0) * (self.size > _STRETCH), 0, self.size
        )
        self.stop, self.step = min(self.start + _STRETCH, self.size), _STRETCH
        self.matches = sum(is_match for _, is_match in pieces)
        self.pieces, at = [], 0
        for text, is_match in pieces:
            if shown := text[max(self.start - at, 0) : max(self.stop - at, 0)]:
                self.pieces.append((shown, is_match, self.focus is not None and at <= self.focus < at + len(text)))
            at += len(text)
        about = f"SELECT * EXCLUDE (text) FROM documents WHERE doc_id = {self.doc_id}"
        self.questions = {"about": Question("About it", "sql", about, look="record")}

    def about(self, table: Table) -> list[tuple[str, object]]:
        lists = (self.settings.tokens, *self.settings.attributes)
        pairs = zip(table.columns, table.rows[0], strict=True)
        return [(name, value) for name, value in pairs if value is not None and name.lower() not in lists]
