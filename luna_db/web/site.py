"""Turn a page's name and its query string into a reply."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from luna_db.corpus import Corpus
from luna_db.errors import LunaError
from luna_db.web import downloads, rendering
from luna_db.web.facts import Facts
from luna_db.web.pages import PAGES
from luna_db.web.rendering import Reply, failure, html
from luna_db.web.visit import Visit


class Site:
    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        self._path, self._options = path, options
        self._facts: Facts | None = None
        self._version: object = None

    def _current(self) -> Facts:
        """The file as it is now."""
        try:
            status = self._path.stat()
        except OSError as error:
            raise LunaError(f"{self._path.name} has gone. Put it back, or start luna serve on another file.") from error
        if self._facts is None or self._version != (status.st_ino, status.st_mtime_ns):
            if self._facts:
                self._facts.corpus.close()
            self._facts = None
            self._facts = Facts(Corpus.open(self._path, guarded=True, **self._options), self._path.name)
            self._version = status.st_ino, status.st_mtime_ns
        return self._facts

    def warm_up(self) -> None:
        """Import, compile and load what a first question would wait for."""
        rendering.prepare()
        word = "".join(self._current().words[-1:])
        for page, text in [("search", f'[word="{word}"]'), ("next", word), ("score", f"{word} {word}")]:
            self.reply(page, urlencode({"q": text, "text": text}))

    def reply(self, name: str, query: str) -> Reply:
        if name not in PAGES:
            return failure(404, "There is no such page. Choose one above.", query)
        try:
            state = {
                key: value for key, value in parse_qsl(query, max_num_fields=200) if value.strip(" ") or key == "text"
            }
        except ValueError:
            return failure(400, "That address has too many parts. Start again from a page above.", "")
        part, download = state.pop("part", None), state.pop("download", None)
        try:
            visit = Visit(name, state, self._current())
            page = PAGES[name](visit)
            if (wanted := download or part) is None:
                return html(name or "overview", visit=visit, page=page)
            if wanted not in page.questions:
                return failure(404, "This page has no such table. Reload it.", query)
            if download:
                return downloads.csv(visit.corpus, wanted, page.questions[wanted])
            return html("part", visit=visit, page=page, name=wanted)
        except LunaError as error:
            return failure(400, str(error), query)
