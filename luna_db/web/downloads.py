"""A table as a CSV file, which a spreadsheet opens as text in any script."""

import io
from csv import writer

from luna_db.corpus import Corpus
from luna_db.errors import LunaError
from luna_db.store.answers import for_spreadsheets
from luna_db.store.failures import explained
from luna_db.web.questions import Question
from luna_db.web.rendering import Reply

MOST_ROWS = 100_000


def csv(corpus: Corpus, name: str, question: Question) -> Reply:
    """It has every row, and not only those of the page."""
    everything = {"top": MOST_ROWS + 1, "skip": None} if "top" in question.options else {}
    with explained():
        answer = for_spreadsheets(question.ask(corpus, **everything).limit(MOST_ROWS + 1))
        rows = answer.project("COLUMNS(*)::VARCHAR").fetchall()
    if len(rows) > MOST_ROWS:
        raise LunaError(f"A download has up to {MOST_ROWS:,} rows, and this has more. Narrow it, or run its command.")
    writer(text := io.StringIO()).writerows([answer.columns, *rows])
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Reply(200, headers, text.getvalue().encode("utf-8-sig"))
