"""Questions that count phrases and look them up."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api import hints, querying
from luna_db.api import phrases as exact
from luna_db.api.arguments import PathLike, first_rows, limit, listed
from luna_db.api.choosing import Choice, Model, one_of, smoother_of
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError, require_count, require_text
from luna_db.index.patterns import has_alternatives, pattern_length
from luna_db.ingest.options import Reading, is_frame, read_options
from luna_db.lm import rows
from luna_db.lm.draw import Shaping
from luna_db.lm.ngram.model import raw_rows
from luna_db.settings import LONGEST_WINDOW
from luna_db.tokens.vocabulary import Tokens, Vocabulary


def info(opened: OpenFile) -> DuckDBPyRelation:
    """One row that describes the file."""
    return opened.database.relation("FROM corpus_info()")


def count(
    opened: OpenFile,
    phrases: str | Iterable[str] | None = None,
    *,
    file: Any = None,
    patterns: bool = False,
    cql: bool = False,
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
    opened.accounts, asked = [], [] if phrases is None else listed(phrases)
    typed, plain = asked.copy(), not (patterns or cql or substring or ignore_case)
    if file is not None:
        for table in opened.other_text(file, None, listing) or ():
            asked += table["text"].to_pylist()
    if plain and by is None and where is None:
        answer = exact.count_phrases(opened.counts, asked)
    else:
        what = "counting with --patterns, --cql, --substring, --ignore-case, --by or --where"
        options = {"cql": cql, "substring": substring, "ignore_case": ignore_case}
        answer = querying.rates(
            opened, asked, querying.matches(opened, what, asked, literal=not patterns, **options), by, where
        )
    return opened.advised(answer, hints.count, typed, where, exact=plain, patterns=not (patterns or cql or substring))


def other_forms(opened: OpenFile, word: str) -> DuckDBPyRelation:
    """`token, count` for the word in other letter cases, with 's, or with punctuation attached."""
    return opened.database.relation("FROM other_forms(?)", [require_text(word)])


def next_row(
    opened: OpenFile,
    context: str = "",
    *,
    top: int = 20,
    order: int | None = None,
    smoothing: str | None = None,
    k: float = 1.0,
    at_start: bool = False,
    temperature: float = 1.0,
    model: Model | None = None,
    tune: Any = None,
) -> DuckDBPyRelation:
    """`token, count, probability` for what follows a context. A NULL token is a document's end."""
    require_count("--top", top, 0)
    if Shaping(temperature).temperature != 1:
        opened.settings.require_unpruned("--temperature")
    counts, named = opened.counts, one_of(model, smoothing, "none")
    with Choice(opened, k, tune) as choice:
        if smoother := smoother_of(named):  # its order is the context's
            tokens = _context(counts.vocabulary, context, order, at_start)
            raw, order = smoother == "none" and tune is None, order or min(len(tokens) + 1, counts.settings.order)
            chosen = raw_rows(counts, len(tokens) + 1) if raw else choice.one(named, order)
        else:
            chosen = choice.one(named, order, any_order=True)
            tokens = _context(chosen.vocabulary, context, order, at_start)
        answer = counts.session.table(rows.COLUMNS, *rows.next_row(chosen, tokens, top, temperature))
        return choice.advised(opened.advised(answer, hints.next_row, context, tokens, at_start=at_start))


def seen_ending(opened: OpenFile, context: str, *, order: int | None = None) -> str:
    """The longest ending of a context that the corpus holds."""
    return exact.seen_ending(opened.counts, _context(opened.counts.vocabulary, context, order, at_start=False))


def top(
    opened: OpenFile,
    *,
    order: int | None = None,
    top: int = 20,
    pattern: str | None = None,
    cql: bool = False,
    attribute: str | None = None,
    ignore_case: bool = False,
    where: str | None = None,
    no_punctuation: bool = False,
    stop_words: PathLike | Iterable[str] | None = None,
) -> DuckDBPyRelation:
    """`ngram, count, per_million` for the commonest n-grams of a length, or that fit a pattern."""
    if order is not None:
        require_count("--order", order, 1, LONGEST_WINDOW)
    name = opened.attribute(attribute)
    if cql and pattern is None:
        raise LunaError("--cql says how to read --pattern. Give the query there.")
    if pattern is not None:
        require_text(pattern)
        # The macro is quicker, and needs no documents; but it knows only words, and matches of one length.
        if cql or name or (has_alternatives(pattern) and not opened.settings.counts_only):
            if order is not None:
                raise LunaError("this --pattern sets the length itself. Leave out --order.")
            search = querying.matches(opened, "this --pattern", [pattern], cql=cql, ignore_case=ignore_case)
            answer = querying.commonest(opened, search, name, where, bool(no_punctuation), stop_words)
            return opened.advised(first_rows(answer, top).materialize(), hints.top, order, top, pattern, where)
        if not 0 < (length := pattern_length(opened.database, pattern)) <= LONGEST_WINDOW:
            raise LunaError(f'--pattern needs from 1 to {LONGEST_WINDOW:,} tokens, as in "little * named".')
        if order not in (None, length):
            raise LunaError(f"--pattern has a length of {length}, and --order is {order}. Leave out --order.")
    elif ignore_case and (order or 1) > 1 and opened.settings.lossy:
        opened.settings.require_unpruned("--ignore-case")
    listing = partial(
        opened.macro,
        "top_ngrams",
        int(order or 1),
        top=limit(top),
        pattern=pattern,
        attribute=name,
        ignore_case=bool(ignore_case),
        condition=opened.condition(where),
        no_punctuation=bool(no_punctuation),
        stop_words=opened.stop_words(stop_words),
    )
    if top and pattern is None and not (ignore_case or name) and (order or 1) > opened.settings.answered_order:
        # Counting only the n-grams that can repeat is far quicker, and in a large corpus they fill the list.
        for least in (8, 2):
            if len(repeated := listing(min_count=least).materialize()) == top:
                return repeated
    return opened.advised(listing(), hints.top, order, top, pattern, where)


def _context(vocabulary: Vocabulary, text: str, order: int | None, at_start: bool) -> Tokens:
    tokens = vocabulary.tokenize(text, at_start=at_start)
    if order is None:
        return tokens
    require_count("--order", order, 1)
    return tokens[max(len(tokens) - order + 1, 0) :]
