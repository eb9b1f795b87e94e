"""A SQL console, with the file's names listed and the examples ready to run."""

from luna_db import bundle
from luna_db.web.pages.page import Page
from luna_db.web.questions import Question
from luna_db.web.visit import Visit

_OURS = "database_name = current_database() AND schema_name = 'main'"
_RELATIONS = f"""
    SELECT table_name, string_agg(column_name, ', ' ORDER BY column_index), any_value(described.comment)
    FROM duckdb_columns()
    JOIN (
        SELECT table_oid, comment FROM duckdb_tables() UNION ALL SELECT view_oid, comment FROM duckdb_views()
    ) AS described USING (table_oid)
    WHERE {_OURS} AND NOT internal
    GROUP BY table_name
    ORDER BY table_name <> 'documents', table_name
"""
_MACROS = f"""
    SELECT function_name, array_to_string(parameters, ', '), comment FROM duckdb_functions()
    WHERE {_OURS} AND function_name[1] <> '_' ORDER BY function_name
"""


class Console(Page):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.query = visit.text("q").strip()
        if self.query:
            self.questions["rows"] = Question("Rows", "sql", self.query)
        self.questions["views"] = Question("Tables and views", "sql", _RELATIONS, look="names", lasting=True)
        self.questions["macros"] = Question("Macros", "sql", _MACROS, look="names", lasting=True)

    def examples(self) -> dict[str, str]:
        """By the sentence that each opens with."""
        texts = (path.read_text(encoding="utf-8") for path in sorted((bundle.SQL / "examples").glob("*.sql")))
        return {text[3:].partition(" One row")[0]: text for text in texts}
