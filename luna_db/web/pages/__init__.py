"""Each page reads its state from a visit, and lists the questions that it can ask."""

from luna_db.web.pages import console, document, next_token, overview, score, search, words
from luna_db.web.pages.page import Page

PAGES: dict[str, type[Page]] = {
    "": overview.Overview,
    "search": search.Search,
    "document": document.Document,
    "next": next_token.NextToken,
    "score": score.Score,
    "words": words.Words,
    "sql": console.Console,
}
