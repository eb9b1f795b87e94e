"""A linguist's questions about a query's matches: their lines, their neighbours and their spread."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.arguments import PathLike, first_rows, limit, listed
from luna_db.api.open_file import OpenFile
from luna_db.arrays import running_totals
from luna_db.errors import LunaError, require_choice, require_count, require_text
from luna_db.index import concordance, sorting
from luna_db.index.finder import Hits, Search
from luna_db.index.query import WORD
from luna_db.store.statements import identifier, statement

if TYPE_CHECKING:
    from luna_db.index.parts import Parts

NEAR_SORTS = ("log_likelihood", "pmi", "t_score", "log_dice", "count")
_WIDEST_SPAN = 1000


def matches(
    opened: OpenFile,
    what: str,
    queries: list[str],
    *,
    cql: bool,
    ignore_case: bool,
    substring: bool = False,
    literal: bool = False,
) -> Search:
    """Each query is a plain pattern, unless it is in CQL, a substring or a `literal` phrase."""
    opened.settings.require_documents(what)
    if cql and substring:
        raise LunaError('--cql and --substring do not go together. For part of a word, write ".*ing.*" in the query.')
    finder = opened.counts.finder
    if substring or (literal and not cql):
        return finder.phrases(queries, substring=bool(substring), ignore_case=bool(ignore_case))
    return finder.queries(queries, cql=bool(cql), ignore_case=bool(ignore_case))


def find(
    opened: OpenFile,
    phrase: str,
    *,
    width: int = 40,
    top: int | None = None,
    skip: int = 0,
    cql: bool = False,
    substring: bool = False,
    ignore_case: bool = False,
    where: str | None = None,
    sort: str | Iterable[str] = (),
    sample: int | None = None,
    seed: int = 0,
    show: str | Iterable[str] = (),
) -> DuckDBPyRelation:
    """`doc_id, left_context, match, right_context` and what you `show`, for 20 matches, the `top` or a `sample`."""
    require_count("--width", width, 0, 10**8)
    require_count("--seed", seed, 0)
    require_count("--skip", skip, 0)
    if sample is not None:
        require_count("--sample", sample, 1)
    elif seed:
        raise LunaError("--seed is for --sample. Add that, or leave it out.")
    top, sides = limit(20 * (sample is None) if top is None else top), listed(sort)
    top += skip * bool(top)
    for side in sides:
        require_choice("--sort", side, sorting.SIDES)
    search = matches(opened, "find", [require_text(phrase)], cql=cql, ignore_case=ignore_case, substring=substring)
    finder, shown = opened.counts.finder, _shown(opened, listed(show), by_letters=search.by_letters)
    hits, total = search.first(finder.stream.chosen(opened.condition(where)), 0 if sides or sample else top)
    if sample is not None:
        hits = hits.take(np.sort(np.random.default_rng(seed).choice(total, min(sample, total), replace=False)))
    places = sorting.order(finder, hits, sides, top, by_letters=search.by_letters) if sides else np.arange(len(hits))
    places = places[skip : top or None]
    hits = hits.take(np.sort(places))
    answer = opened.database.gathered(
        concordance.COLUMNS, concordance.lines(finder, hits, int(width), by_letters=search.by_letters)
    )
    if sides or shown:
        answer = _arranged(opened, answer, hits, places.argsort(), shown)
    looser = ["--ignore-case"] * (not ignore_case) + ["--substring"] * (not (substring or cql))
    return opened.advised(
        answer, hints.find, phrase, total, where, looser, sampled=sample is not None, cql=bool(cql), skipped=bool(skip)
    )


def _shown(opened: OpenFile, names: list[str], *, by_letters: bool) -> dict[str, str | None]:
    """By each new column's name: its SQL on the documents, or None for an attribute."""
    shown: dict[str, str | None] = {}
    for typed in names:
        if typed.lower() in opened.settings.attributes:
            if by_letters:
                raise LunaError(
                    f"a substring has no {typed}, since it need not be whole tokens. Leave out --substring."
                )
            shown[typed.lower()] = None
        elif typed.lower() != "doc_id":
            name, expression = opened.expression(typed, "--show")
            shown[f"input_{name}" if name.lower() in concordance.COLUMNS else name] = expression
    return shown


def _arranged(
    opened: OpenFile, lines: DuckDBPyRelation, hits: Hits, ranks: np.ndarray, shown: dict[str, str | None]
) -> DuckDBPyRelation:
    """Lines in reading order, sorted by their ranks and with more columns."""
    import pyarrow as pa

    database, finder = opened.database, opened.counts.finder
    slots, lengths = finder.stream.slots(hits.documents, hits.offsets), hits.lengths.astype(np.int64)
    beside, own, selected = {"rank": pa.array(ranks)}, ["doc_id"], []
    for number, (name, expression) in enumerate(shown.items()):
        if expression is None:
            layer = finder.layers[name]
            beside[f"c{number}"] = layer.spelled(layer.ids.stretches(slots, lengths), running_totals(lengths))
        else:
            own.append(f"{expression} AS c{number}")
        selected.append(f"c{number} AS {identifier(name)}")
    table = f"{database.scratch_prefix()}lines"
    database.connection.register("_luna_beside", pa.table(beside))
    lines.query(
        "_luna_lines",
        f"CREATE TEMP TABLE {table} AS SELECT {', '.join([*concordance.COLUMNS, *selected])} "
        "FROM (FROM _luna_lines POSITIONAL JOIN _luna_beside) "
        f"JOIN (SELECT {', '.join(own)} FROM documents) USING (doc_id) ORDER BY rank",
    )
    return database.owning([table], database.relation(f"FROM {table}"))


def commonest(
    opened: OpenFile,
    search: Search,
    attribute: str | None,
    where: str | None,
    no_punctuation: bool,
    stop_words: PathLike | Iterable[str] | None,
) -> DuckDBPyRelation:
    """`top`'s columns for the ways in which some matches are spelled."""
    from luna_db.index.tallies import spellings

    if search.by_letters:
        raise LunaError("a byte has no letter case, so --ignore-case cannot match it here. Build with --lowercase.")
    database, finder = opened.database, opened.counts.finder
    layer, chosen = finder.layers[opened.attribute(attribute) or WORD], finder.stream.chosen(opened.condition(where))
    query = f"SELECT coalesce(_luna_is_unwanted(token, ?, ?::VARCHAR), false) AS out FROM {layer.types} ORDER BY id"
    unwanted = np.insert(database.arrays(query, [no_punctuation, opened.stop_words(stop_words)])["out"], 0, False)
    database.run(f"CREATE TEMP TABLE {(table := f'{database.scratch_prefix()}spelled')} (ngram VARCHAR, times BIGINT)")
    for rows in spellings(finder.stream, search, chosen, layer, unwanted):
        database.run(f"INSERT INTO {table} FROM _luna_rows", _luna_rows=rows)
    counted = f"SELECT ngram, sum(times)::BIGINT AS count, count * 1e6 / {finder.stream.tokens(chosen)} AS per_million"
    return database.owning([table], database.relation(f"{counted} FROM {table} GROUP BY 1 ORDER BY count DESC, ngram"))


def rates(opened: OpenFile, asked: list[str], search: Search, by: str | None, where: str | None) -> DuckDBPyRelation:
    """`count`'s columns."""
    if by is None:
        chosen = (stream := opened.counts.finder.stream).chosen(opened.condition(where))
        counted = opened.database.table({"phrase": "VARCHAR", "count": "BIGINT"}, asked, search.totals(chosen).tolist())
        counted = counted.filter(str(chosen is None or chosen.any()))
        return counted.project(f"*, count * 1e6 / nullif({stream.tokens(chosen)}, 0) AS per_million")
    name, parts = divided(opened, by, where)
    counted = parts.rates(asked, search)
    name = f"by_{name}" if name.lower() in ("phrase", "count", "per_million") else name
    return counted.project(f"phrase, part AS {identifier(name)}, count, per_million")


def near(
    opened: OpenFile,
    query: str,
    *,
    span: int = 4,
    left: int | None = None,
    right: int | None = None,
    min_count: int = 2,
    sort: str = "log_likelihood",
    top: int = 20,
    attribute: str | None = None,
    cql: bool = False,
    ignore_case: bool = False,
    where: str | None = None,
    no_punctuation: bool = False,
    stop_words: PathLike | Iterable[str] | None = None,
) -> DuckDBPyRelation:
    """`token, count, pmi, log_likelihood, t_score, log_dice` for the tokens around a query's matches."""
    from luna_db.index.tallies import around

    left, right = (span if side is None else side for side in (left, right))
    for option, value in {"--span": span, "--left": left, "--right": right}.items():
        require_count(option, value, 0, _WIDEST_SPAN)
    if not left + right:
        raise LunaError("with a span of 0 on both sides, nothing is near. Raise --span, --left or --right.")
    require_count("--min-count", min_count, 0)
    require_choice("--sort", sort := str(sort).replace("-", "_"), NEAR_SORTS)
    search = matches(opened, "near", [require_text(query)], cql=cql, ignore_case=ignore_case)
    if search.by_letters:
        raise LunaError("a byte has no letter case, so near cannot ignore it. Build with --lowercase.")
    finder, condition = opened.counts.finder, opened.condition(where)
    layer, chosen = finder.layers[opened.attribute(attribute) or WORD], finder.stream.chosen(condition)
    hits, total = search.first(chosen, 0)
    counts = around(finder.stream, hits, int(left), int(right), layer)
    ids = np.flatnonzero(counts)
    blanks = {"types": layer.types, "positions": layer.positions, "sort": sort, "any_case": bool(ignore_case)}
    values = {
        "reach": float(counts.sum()),
        "matches": total,
        "tokens": float(finder.stream.tokens(chosen)),
        "min_count": int(min_count),
        "no_punctuation": bool(no_punctuation),
        "stop_words": opened.stop_words(stop_words),
    }
    opened.database.connection.register("_luna_around", {"id": ids, "times": counts[ids]})
    text = statement("queries/near", condition=condition or "true", whole=condition is None, **blanks)
    answer = first_rows(opened.database.relation(text, values), top).materialize()
    return opened.advised(answer, hints.near, query, total, where, cql=bool(cql))


def dispersion(
    opened: OpenFile,
    queries: str | Iterable[str],
    *,
    by: str | None = None,
    cql: bool = False,
    substring: bool = False,
    ignore_case: bool = False,
    where: str | None = None,
) -> DuckDBPyRelation:
    """`phrase, count, parts, dp` for how evenly each query is spread over the documents, or the values of `by`."""
    asked = listed(queries)
    search = matches(opened, "dispersion", asked, cql=cql, ignore_case=ignore_case, substring=substring)
    _, parts = divided(opened, "doc_id" if by is None else by, where)
    columns = {"phrase": "VARCHAR", "count": "BIGINT", "parts": "BIGINT", "dp": "DOUBLE"}
    answer = opened.database.table(columns, asked, *parts.spread(search))
    return opened.advised(answer, hints.dispersion, len(parts.values), where, by_document=by is None)


def divided(opened: OpenFile, by: str, where: str | None) -> tuple[str, Parts]:
    """What to call `--by`, and the parts that it makes of the chosen documents."""
    from luna_db.index.parts import Parts

    name, expression = opened.expression(by, "--by")
    return name, Parts.by(opened.counts.finder.stream, expression, opened.condition(where))
