"""Questions that count phrases and look them up."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api import phrases as exact
from luna_db.api.arguments import PathLike, limit, listed
from luna_db.api.choosing import Choice, Model, one_of, smoother_of
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError, require_count, require_text
from luna_db.index import concordance
from luna_db.index.finder import pattern_length
from luna_db.ingest.options import Reading, is_frame, read_options
from luna_db.lm import rows
from luna_db.lm.ngram.model import raw_rows
from luna_db.settings import LONGEST_WINDOW
from luna_db.store.statements import identifier
from luna_db.tokens.vocabulary import Tokens, Vocabulary


def info(opened: OpenFile) -> DuckDBPyRelation:
    """One row that describes the file."""
    return opened.database.relation("FROM corpus_info()")


def count(
    opened: OpenFile,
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
    opened.accounts, asked = [], [] if phrases is None else listed(phrases)
    typed, plain = asked.copy(), not (substring or ignore_case)
    if file is not None:
        for table in opened.other_text(file, None, listing) or ():
            asked += table["text"].to_pylist()
    if plain and by is None and where is None:
        answer = exact.count_phrases(opened.counts, asked)
    else:
        answer = _count_in_parts(opened, asked, substring, ignore_case, by, where)
    return opened.advised(answer, hints.count, typed, where, exact=plain)


def _count_in_parts(
    opened: OpenFile, asked: list[str], substring: bool, ignore_case: bool, by: str | None, where: str | None
) -> DuckDBPyRelation:
    opened.settings.require_documents("counting with --substring, --ignore-case, --by or --where")
    column = None if by is None else column_named(opened, by)
    from luna_db.index.parts import counts_by_part

    search = opened.counts.finder.phrases(asked, substring=bool(substring), ignore_case=bool(ignore_case))
    counted = counts_by_part(opened.counts.finder.stream, asked, search, column, opened.condition(where))
    if column is None:
        return counted.drop("part")
    name = f"by_{column}" if column.lower() in ("phrase", "count", "per_million") else column
    return counted.project(f"phrase, part AS {identifier(name)}, count, per_million")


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
    model: Model | None = None,
    tune: Any = None,
) -> DuckDBPyRelation:
    """`token, count, probability` for what follows a context. A NULL token is a document's end."""
    require_count("--top", top, 0)
    counts, named = opened.counts, one_of(model, smoothing, "none")
    with Choice(opened, k, tune) as choice:
        if smoother := smoother_of(named):  # its order is the context's
            tokens = _context(counts.vocabulary, context, order, at_start)
            raw, order = smoother == "none" and tune is None, order or min(len(tokens) + 1, counts.settings.order)
            chosen = raw_rows(counts, len(tokens) + 1) if raw else choice.one(named, order)
        else:
            chosen = choice.one(named, order, any_order=True)
            tokens = _context(chosen.vocabulary, context, order, at_start)
        answer = counts.session.table(rows.COLUMNS, *rows.next_row(chosen, tokens, top))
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
    ignore_case: bool = False,
    where: str | None = None,
    no_punctuation: bool = False,
    stop_words: PathLike | Iterable[str] | None = None,
) -> DuckDBPyRelation:
    """`ngram, count, per_million` for the commonest n-grams of a length, or that fit a pattern."""
    if order is not None:
        require_count("--order", order, 1, LONGEST_WINDOW)
    if pattern is not None:
        length = pattern_length(opened.database, require_text(pattern))
        if not 0 < length <= LONGEST_WINDOW:
            raise LunaError(f'--pattern needs from 1 to {LONGEST_WINDOW:,} tokens, as in "little * named".')
        if order not in (None, length):
            raise LunaError(f"--pattern has a length of {length}, and --order is {order}. Leave out --order.")
    elif ignore_case:
        raise LunaError("--ignore-case is for --pattern. To merge letter cases, build with --lowercase.")
    listing = partial(
        opened.macro,
        "top_ngrams",
        int(order or 1),
        top=limit(top),
        pattern=pattern,
        ignore_case=bool(ignore_case),
        condition=opened.condition(where),
        no_punctuation=bool(no_punctuation),
        stop_words=opened.stop_words(stop_words),
    )
    if top and pattern is None and (order or 1) > opened.settings.answered_order:
        # Counting only the n-grams that can repeat is far quicker, and in a large corpus they fill the list.
        for least in (8, 2):
            if len(repeated := listing(min_count=least).materialize()) == top:
                return repeated
    return opened.advised(listing(), hints.top, order, top, pattern, where)


def find(
    opened: OpenFile,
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
    opened.settings.require_documents("find")
    finder, phrase = opened.counts.finder, require_text(phrase)
    if substring:
        search = finder.phrases([phrase], substring=True, ignore_case=bool(ignore_case))
    else:
        search = finder.pattern(phrase, ignore_case=bool(ignore_case))
    hits = concordance.first_hits(search, finder.stream.chosen(opened.condition(where)), limit(top))
    lines = concordance.lines(finder, hits, search.lengths[0], int(width), by_letters=search.by_letters)
    answer = finder.stream.session.gathered(concordance.COLUMNS, lines)
    return opened.advised(answer, hints.find, phrase, top, where, substring, ignore_case)


def column_named(opened: OpenFile, name: str, option: str = "--by") -> str:
    """A column of the documents, in its own letter case."""
    columns = opened.database.relation("FROM documents").columns
    for column in columns:
        if column.lower() == require_text(name).lower():
            return column
    raise LunaError(f"{option} cannot be {name!r}. The documents' columns are {', '.join(columns)}.")


def _context(vocabulary: Vocabulary, text: str, order: int | None, at_start: bool) -> Tokens:
    tokens = vocabulary.tokenize(text, at_start=at_start)
    if order is None:
        return tokens
    require_count("--order", order, 1)
    return tokens[max(len(tokens) - order + 1, 0) :]
