"""Corpus statistics. Each calls the macro of its name."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace

from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.arguments import PathLike, first_rows, limit
from luna_db.api.open_file import HasFile, OpenFile
from luna_db.errors import LunaError, require_choice, require_count, require_text
from luna_db.settings import LONGEST_WINDOW
from luna_db.store.database import Database
from luna_db.store.workspace import user_path

SORTS = ("log_likelihood", "pmi", "npmi", "t_score", "log_dice", "count")
VARIANTS = ("plain", "sklearn")


def collocations(
    opened: OpenFile,
    word: str | None = None,
    *,
    window: int = 1,
    min_count: int | None = None,
    sort: str = "log_likelihood",
    top: int = 20,
    where: str | None = None,
    ignore_case: bool = False,
    no_punctuation: bool = False,
    stop_words: PathLike | Iterable[str] | None = None,
) -> DuckDBPyRelation:
    """`first, second, count` and five measures for the strongest pairs, or for those that hold a word."""
    require_count("--window", window, 1, 100)
    if min_count is not None:
        require_count("--min-count", min_count, 0)
    if ignore_case and opened.settings.lossy:
        opened.settings.require_unpruned("--ignore-case")
    require_choice("--sort", sort := str(sort).replace("-", "_"), SORTS)
    pairs = opened.macro(
        "collocations",
        word_text=None if word is None else require_text(word),
        window_size=int(window),
        min_count=None if min_count is None else int(min_count),
        sort=sort,
        condition=opened.condition(where),
        ignore_case=bool(ignore_case),
        no_punctuation=bool(no_punctuation),
        stop_words=opened.stop_words(stop_words),
    )
    return opened.advised(first_rows(pairs, top), hints.collocations, word, where)


def keywords(
    opened: OpenFile,
    *,
    where: str | None = None,
    reference: HasFile | PathLike | None = None,
    order: int = 1,
    attribute: str | None = None,
    top: int = 20,
    ignore_case: bool = False,
    no_punctuation: bool = False,
    stop_words: PathLike | Iterable[str] | None = None,
) -> DuckDBPyRelation:
    """`token, count, reference_count, log_likelihood, log_ratio`, against the rest or another corpus."""
    if where is None and reference is None:
        raise LunaError("keywords compares two things. Choose a part with --where, or give --reference DB.")
    require_count("--order", order, 1, LONGEST_WINDOW)
    name = opened.attribute(attribute)
    table = None if reference is None else _ngrams_of(opened, reference, int(order), name, bool(ignore_case))
    _require_every(opened.database, order)
    found = opened.macro(
        "keywords",
        condition=opened.condition(where),
        reference=table,
        ngram_length=int(order),
        attribute=name,
        ignore_case=bool(ignore_case),
        no_punctuation=bool(no_punctuation),
        stop_words=opened.stop_words(stop_words),
    )
    answer = opened.database.owning([table] if table else [], first_rows(found, top))
    cause = "nothing is left to compare with. Narrow --where, or give --reference."
    return opened.advised(answer, hints.empty, cause, where=where)


def tfidf(
    opened: OpenFile,
    *,
    doc: int | Iterable[int] | None = None,
    top: int = 20,
    variant: str = "plain",
    where: str | None = None,
    ignore_case: bool = False,
    no_punctuation: bool = False,
    stop_words: PathLike | Iterable[str] | None = None,
) -> DuckDBPyRelation:
    """`doc_id, token, count, tfidf` for the `top` most telling tokens of each document."""
    require_choice("--variant", variant, VARIANTS)
    tests = [opened.condition(where)]
    if doc is not None:
        ids = list(doc) if isinstance(doc, Iterable) else [doc]
        for number in ids:
            require_count("--doc", number, 0)
        tests.append(f"doc_id IN ({', '.join(str(int(number)) for number in ids) or 'NULL'})")
    answer = opened.macro(
        "tfidf",
        top=limit(top),
        variant=variant,
        condition=" AND ".join(filter(None, tests)) or None,
        ignore_case=bool(ignore_case),
        no_punctuation=bool(no_punctuation),
        stop_words=opened.stop_words(stop_words),
    )
    cause = "no chosen document has that doc_id, or all its tokens were left out."
    return opened.advised(answer, hints.empty, cause, where=where)


def _require_every(database: Database, order: int) -> None:
    if order > 1 and database.settings.lossy:
        database.settings.require_unpruned("--order")


def _ngrams_of(
    opened: OpenFile, reference: HasFile | PathLike, order: int, attribute: str | None, any_case: bool
) -> str:
    """Copy another corpus's counts into a scratch table, and give its name."""
    with ExitStack() as stack:
        if isinstance(reference, HasFile):
            other = reference._opened.database
        else:
            other = stack.enter_context(closing(Database.open(user_path(reference), opened.resources)))
        _require_alike(opened.database, other, attribute)
        _require_every(other, order)
        query = "SELECT ngram AS token, count FROM top_ngrams(?, attribute := ?, ignore_case := ?)"
        counts = other.arrow(query, [order, attribute, any_case])
    table = f"{opened.database.scratch_prefix()}reference"
    opened.database.run(f"CREATE TEMP TABLE {table} AS FROM _luna_arriving", _luna_arriving=counts)
    return table


def _require_alike(database: Database, other: Database, attribute: str | None) -> None:
    ours, theirs = (
        f"--unit {settings.unit}{' --lowercase' * settings.lowercase}"
        for settings in (database.settings, other.settings)
    )
    if ours != theirs and bool(database.settings.tokens) != bool(other.settings.tokens):
        raise LunaError(
            "one of these corpora brought its own tokens, and the other's text was cut here, so they do not compare. "
            "Build both with --unit word."
        )
    if ours != theirs:
        raise LunaError(f"the reference was built with {theirs}, and this corpus with {ours}. Build them alike.")
    rules = (
        one.rule if one.lowercase else replace(one.rule, capitals=()) for one in (database.settings, other.settings)
    )
    if len(set(rules)) > 1:
        raise LunaError(
            "the reference and this corpus cut text by different rules, so their tokens do not compare. "
            "Build them alike, or run on the older one: luna upgrade DB --retokenize"
        )
    if attribute not in (None, *other.settings.attributes):
        raise LunaError(f"the reference has no attribute {attribute}. Build them alike.")
