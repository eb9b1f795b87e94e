"""Serve a database with the installed package, and fetch each page and what it loads."""

import sys

from serving import served

PAGES = ["", "search", "next", "score", "words", "sql", "static/style.css", "static/explorer.js", "static/moon.svg"]

with served(sys.argv[1]) as server:
    for page in PAGES:
        got = server.get(page, q="SELECT 1" if page == "sql" else "Luna", text="Once upon")
        assert got.status == 200 and not got.error, (page, got.text)
