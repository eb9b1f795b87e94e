"""Methods that count phrases and look them up."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api.core import Core, PathLike, limit, listed
from luna_db.api.phrases import count_phrases
from luna_db.errors import LunaError, require_count, require_text
from luna_db.index import concordance
from luna_db.index.finder import pattern_length
from luna_db.ingest.options import Reading, is_frame, read_options
from luna_db.lm import rows
from luna_db.lm.model import LanguageModel
from luna_db.lm.ngram.model import ngram_model, raw_rows
from luna_db.settings import LONGEST_WINDOW
from luna_db.store.failures import explained
from luna_db.store.statements import identifier
from luna_db.tokens.vocabulary import Tokens


class Asking(Core):
    @explained()
    def info(self) -> DuckDBPyRelation:
        """One row that describes the file."""
        return self._database.relation("FROM corpus_info()")

    @explained()
    def count(
        self,
        phrases: str | Iterable[str] | None = None,
        *,
        file: Any = None,
        substring: bool = False,
        ignore_case: bool = False,
        by: str | None = None,
        where: str | None = None,
        **reading: Unpack[Reading],
    ) -> DuckDBPyRelation:
        """`phrase, count, per_million` for each phrase, in the order given. Any length is exact."""
        listing = read_options(reading, a_list=True)
        if file is None and is_frame(phrases):
            phrases, file = None, phrases
        if phrases is None and file is None:
            raise LunaError("there is nothing to count. Give some phrases, or --file.")
        self.accounts, asked = [], [] if phrases is None else listed(phrases)
        if file is not None:
            for table in self._other_text(file, None, listing) or ():
                asked += table["text"].to_pylist()
        if not (substring or ignore_case) and by is None and where is None:
            return count_phrases(self._counts, asked)
        self.settings.require_text("counting with --substring, --ignore-case, --by or --where")
        column = None if by is None else self._column(by)
        from luna_db.index.parts import counts_by_part

        search = self._finder.phrases(asked, substring=bool(substring), ignore_case=bool(ignore_case))
        counted = counts_by_part(self._finder.stream, asked, search, column, self._condition(where))
        if column is None:
            return counted.drop("part")
        name = f"by_{column}" if column.lower() in ("phrase", "count", "per_million") else column
        return counted.project(f"phrase, part AS {identifier(name)}, count, per_million")

    @explained()
    def other_forms(self, word: str) -> DuckDBPyRelation:
        """`token, count` for the word in other letter cases, with 's, or with punctuation attached."""
        return self._database.relation("FROM other_forms(?)", [require_text(word)])

    @explained()
    def next(
        self,
        context: str = "",
        *,
        top: int = 20,
        order: int | None = None,
        smoothing: str = "none",
        k: float = 1.0,
        at_start: bool = False,
        model: LanguageModel | None = None,
    ) -> DuckDBPyRelation:
        """`token, count, probability` for what follows a context. A NULL token is a document's end."""
        require_count("--top", top, 0)
        counts = self._counts
        tokens = self._context(context, order, at_start)
        if model is None and smoothing == "none":
            model = raw_rows(counts, len(tokens) + 1)
        model = model or ngram_model(counts, smoothing, order or min(len(tokens) + 1, counts.settings.order), k)
        return counts.session.table(rows.COLUMNS, *rows.next_row(model, tokens, top))

    @explained()
    def seen_ending(self, context: str, *, order: int | None = None) -> str:
        """The longest ending of a context that the corpus holds."""
        tokens = self._context(context, order, at_start=False)
        ending = rows.seen_ending(raw_rows(self._counts, len(tokens) + 1), tokens)
        return self._counts.vocabulary.tokenizer.join(list(filter(None, ending)))

    @explained()
    def top(
        self,
        *,
        order: int | None = None,
        top: int = 20,
        pattern: str | None = None,
        ignore_case: bool = False,
        where: str | None = None,
        no_punctuation: bool = False,
        stop_words: PathLike | Iterable[str] | None = None,
    ) -> DuckDBPyRelation:
        """`ngram, count, per_million` for the commonest n-grams of a length, or that fit a pattern."""
        if order is not None:
            require_count("--order", order, 1, LONGEST_WINDOW)
        if pattern is not None:
            length = pattern_length(self._database, require_text(pattern))
            if not 0 < length <= LONGEST_WINDOW:
                raise LunaError(f'--pattern needs from 1 to {LONGEST_WINDOW:,} tokens, as in "little * named".')
            if order not in (None, length):
                raise LunaError(f"--pattern has a length of {length}, and --order is {order}. Leave out --order.")
        elif ignore_case:
            raise LunaError("--ignore-case is for --pattern. To merge letter cases, build with --lowercase.")
        listing = partial(
            self._macro,
            "top_ngrams",
            int(order or 1),
            top=limit(top),
            pattern=pattern,
            ignore_case=bool(ignore_case),
            condition=self._condition(where),
            no_punctuation=bool(no_punctuation),
            stop_words=self._stop_words(stop_words),
        )
        if top and pattern is None and (order or 1) > self.settings.answered_order:
            # Counting only the n-grams that can repeat is far quicker, and in a large corpus they fill the list.
            for least in (8, 2):
                if len(repeated := listing(min_count=least).materialize()) == top:
                    return repeated
        return listing()

    @explained()
    def find(
        self,
        phrase: str,
        *,
        width: int = 40,
        top: int = 20,
        substring: bool = False,
        ignore_case: bool = False,
        where: str | None = None,
    ) -> DuckDBPyRelation:
        """`doc_id, left_context, match, right_context` for a phrase's first occurrences. `*` is a wildcard."""
        require_count("--width", width, 0, 10**8)
        self.settings.require_text("find")
        finder, phrase = self._finder, require_text(phrase)
        if substring:
            search = finder.phrases([phrase], substring=True, ignore_case=bool(ignore_case))
        else:
            search = finder.pattern(phrase, ignore_case=bool(ignore_case))
        hits = concordance.first_hits(search, finder.stream.chosen(self._condition(where)), limit(top))
        lines = concordance.lines(finder, hits, search.lengths[0], int(width), by_letters=search.by_letters)
        return finder.stream.session.gathered(concordance.COLUMNS, lines)

    def _column(self, name: str) -> str:
        """A column of the documents, in its own letter case."""
        columns = self._database.relation("FROM documents").columns
        for column in columns:
            if column.lower() == require_text(name).lower():
                return column
        raise LunaError(f"--by cannot be {name!r}. The documents' columns are {', '.join(columns)}.")

    def _context(self, text: str, order: int | None, at_start: bool) -> Tokens:
        tokens = self._counts.vocabulary.tokenize(text, at_start=at_start)
        if order is None:
            return tokens
        require_count("--order", order, 1)
        return tokens[max(len(tokens) - order + 1, 0) :]
