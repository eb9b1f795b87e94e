"""What the pages share."""

from luna_db.web.questions import Question, Table
from luna_db.web.visit import Visit


class Page:
    def __init__(self, visit: Visit) -> None:
        self.visit, self.corpus, self.facts = visit, visit.corpus, visit.facts
        self.settings = visit.corpus.settings
        self.questions: dict[str, Question] = {}
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        """A question is asked only once its table is shown."""
        tables = self.facts.tables if self.questions[name].lasting else self._tables
        if name not in tables:
            tables[name] = Table.of(self.corpus, self.questions[name])
        return tables[name]

    def lines_of(self, row: tuple[object, ...]) -> str | None:
        """A link for a row that starts with a phrase."""
        return None if self.settings.rule.subwords else self.visit.search(str(row[0]))
