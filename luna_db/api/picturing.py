"""Questions that draw the corpus. They fetch the rows, and `charts` draws them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from inspect import signature
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from luna_db.api import asking, hints, modelling, querying, vector_models
from luna_db.api.arguments import PathLike, listed
from luna_db.api.choosing import Model, one_of, several
from luna_db.api.open_file import OpenFile
from luna_db.display import NO_VALUE, NUMERIC
from luna_db.errors import LunaError, require_choice, require_count
from luna_db.extras import require_extra
from luna_db.ingest.options import Reading, read_options
from luna_db.store import models as stored
from luna_db.store.statements import statement
from luna_db.store.workspace import replacing, user_path

if TYPE_CHECKING:
    from luna_db.charts.canvas import Canvas, Picture

_MOST_ROWS, _MOST_LINES = 100, 8


def require_plotting() -> None:
    require_extra("plot", "drawing", "matplotlib", "jinja2")


def plot(
    opened: OpenFile,
    kind: str,
    out: PathLike | None = None,
    texts: str | Iterable[str] | None = None,
    *,
    top: int | None = None,
    by: str | None = None,
    where: str | None = None,
    cql: bool = False,
    substring: bool = False,
    ignore_case: bool = False,
    at_start: bool = False,
    order: int | Iterable[int] | None = None,
    smoothing: str | Iterable[str] | None = None,
    model: Model | Iterable[Model] | None = None,
    against: Any = None,
    **reading: Unpack[Reading],
) -> Picture:
    """A matplotlib figure: heatmap, next, trend or another kind of `luna plot`. `out` saves it as PNG or SVG."""
    require_choice("the kind of picture", kind, KINDS)
    read_options(reading)
    options = {
        "texts": None if texts is None else listed(texts),
        "top": top,
        "by": by,
        "where": where,
        "cql": cql or None,
        "substring": substring or None,
        "ignore_case": ignore_case or None,
        "at_start": at_start or None,
        "order": None if order is None else list(order) if isinstance(order, Iterable) else [order],
        "smoothing": None if smoothing is None else listed(smoothing),
        "model": several(model) or None,
        "against": against,
    }
    given = {name: value for name, value in options.items() if value is not None}
    takes = {name: signature(draw).parameters for name, draw in KINDS.items()}
    for name in sorted(given.keys() - takes[kind]):
        users = " and ".join(other for other in KINDS if name in takes[other])
        option = "TEXT" if name == "texts" else f"--{name.replace('_', '-')}"
        raise LunaError(f"{option} is for {users}, not {kind}. Leave it out.")
    if top is not None:
        require_count("--top", top, 1, _MOST_ROWS)
    path = None if out is None else user_path(out)
    if path is not None:
        if path.suffix.lower() not in (".png", ".svg"):
            raise LunaError(f"the name {path} gives no format. End it in .png or .svg.")
        opened.check_output(path)
    require_plotting()
    from luna_db.charts.canvas import Canvas

    format = path.suffix.lower()[1:] if path else "png"
    opened.accounts = []
    picture = KINDS[kind](
        opened, Canvas(vector=format == "svg"), **given, **(reading if "against" in takes[kind] else {})
    )
    if path is not None:
        with replacing(path) as draft:
            draft.write_bytes(picture.encoded(format))
    return picture


def _draw_heatmap(opened: OpenFile, canvas: Canvas, texts: list[str] | None = None, top: int = 20) -> Picture:
    from luna_db.charts import tables

    if opened.settings.order < 2:
        raise LunaError("this file has no bigrams. Build it again with --order 2 or more.")
    if texts:
        vocabulary = opened.counts.vocabulary
        typed = list(dict.fromkeys(token for tokens in vocabulary.tokenize_all(texts) for token in tokens))
        if unknown := [token for token, number in zip(typed, vocabulary.ids(typed), strict=True) if number < 0]:
            raise LunaError(f'"{unknown[0]}" never occurs, so it has no row. Leave it out.')
        require_count("the number of distinct tokens", len(typed), 1, _MOST_ROWS)
    else:
        typed = [token for token, *_ in asking.top(opened, top=top).fetchall()]
    cells = opened.database.rows(statement("pictures/heatmap"), [typed])
    return tables.heatmap(canvas, _some(typed), cells, opened.settings.min_count)


def _draw_next(
    opened: OpenFile,
    canvas: Canvas,
    texts: list[str] | None = None,
    top: int = 15,
    order: list[int] | None = None,
    smoothing: list[str] | None = None,
    model: list[Model] | None = None,
    at_start: bool = False,
) -> Picture:
    from luna_db.charts import tables

    if any(len(values or ()) > 1 for values in (texts, order, smoothing, model)):
        raise LunaError("next draws one row. Give one context, in quotes, and at most one --order and model.")
    [context], n = texts or [""], order[0] if order else None
    if (named := one_of(model[0] if model else None, smoothing[0] if smoothing else None, "none")) == "stupid-backoff":
        raise LunaError("stupid-backoff's scores do not add up to 1, so they have no scale. Choose another.")
    row = asking.next_row(opened, context, top=top, order=n, model=named, at_start=at_start).fetchall()
    if not row:
        raise LunaError(f'"{context}" never occurs, so it has no row. Shorten it, or add --smoothing kneser-ney.')
    return tables.next_row(canvas, "⟨start⟩" * at_start + context, row)


def _draw_zipf(opened: OpenFile, canvas: Canvas) -> Picture:
    from luna_db.charts import curves

    return curves.zipf(canvas, _some(opened.database.rows(statement("pictures/zipf"))))


def _draw_sparsity(opened: OpenFile, canvas: Canvas, against: Any = None, **reading: Unpack[Reading]) -> Picture:
    from luna_db.charts import curves

    shares = modelling.sparsity(opened, against, **reading).project(
        "ngram_order, seen_share, singleton_share, unseen_share"
    )
    return curves.sparsity(canvas, shares.fetchall())


def _draw_trend(
    opened: OpenFile,
    canvas: Canvas,
    texts: list[str] | None = None,
    by: str | None = None,
    top: int = 20,
    where: str | None = None,
    cql: bool = False,
    substring: bool = False,
    ignore_case: bool = False,
) -> Picture:
    from luna_db.charts import curves

    if not texts or by is None or len(texts) > _MOST_LINES:
        raise LunaError(f"trend needs from 1 to {_MOST_LINES} phrases and a column, as in: freedom liberty --by year")
    search = querying.matches(opened, "trend", texts, cql=cql, substring=substring, ignore_case=ignore_case)
    counted = querying.rates(opened, texts, search, by, where)
    opened.database.text_order.require_order(opened.expression(by, "--by")[0])
    kind = counted.types[1].id
    group = "#2::TIMESTAMP" if re.match("date|timestamp", kind) else "#2" if NUMERIC.fullmatch(kind) else "#2::VARCHAR"
    rates: dict[str, dict[Any, float]] = {}
    for phrase, part, rate in counted.project(f"#1, {group}, coalesce(#4, 0)").fetchall():
        rates.setdefault(phrase, {})[part] = rate
    if not rates:
        raise LunaError("no document meets --where, so there is nothing to draw. Widen it.")
    return curves.trend(canvas, counted.columns[1], rates, top)


def _draw_dispersion(
    opened: OpenFile,
    canvas: Canvas,
    texts: list[str] | None = None,
    by: str = "doc_id",
    top: int = 60,
    where: str | None = None,
    cql: bool = False,
    ignore_case: bool = False,
) -> Picture:
    from luna_db.charts import spread

    if not texts or len(texts) > _MOST_LINES:
        raise LunaError(f"dispersion needs from 1 to {_MOST_LINES} queries, as in: freedom liberty --by president")
    searches = [querying.matches(opened, "dispersion", [text], cql=cql, ignore_case=ignore_case) for text in texts]
    if any(search.by_letters for search in searches):
        raise LunaError("a byte has no letter case, so --ignore-case cannot place it. Build with --lowercase.")
    name, parts = querying.divided(opened, by, where)
    if not (size := len(parts.values)):
        raise LunaError("no document meets --where, so there is nothing to draw. Widen it.")
    found = [search.first(parts.of < size, 0)[0] for search in searches]
    matches = np.bincount(np.concatenate([parts.of[hits.documents] for hits in found]), minlength=size)
    shown, marks = np.sort(np.argsort(-matches, kind="stable")[:top]), []
    for text, hits in zip(texts, (hits.among(np.isin(parts.of, shown)) for hits in found), strict=True):
        marks.append((text, shown.searchsorted(parts.of[hits.documents]), parts.places(hits.documents, hits.offsets)))
    names = [NO_VALUE if value is None else str(value) for value in parts.values.take(shown).to_pylist()]
    cut = f": the {top} of {size:,} with most matches" * (top < size)
    return spread.dispersion(canvas, f"By {canvas.label(name)}{cut}", names, marks)


def _draw_evaluate(
    opened: OpenFile,
    canvas: Canvas,
    against: Any = None,
    order: list[int] | None = None,
    smoothing: list[str] | None = None,
    model: list[Model] | None = None,
    **reading: Unpack[Reading],
) -> Picture:
    from luna_db.charts import models

    if against is None and not opened.settings.holdout:
        raise LunaError("there is no text to measure on. Give --against INPUT, or build with --holdout.")
    if model is None:
        smoothing = smoothing or ["kneser-ney", *([] if opened.settings.pruned else ["witten-bell", "add-k"])]
        order = order or list(opened.settings.orders)
    measured = modelling.evaluate(opened, against, order=order, smoothing=smoothing, model=model, **reading)
    rows = measured.project("model, ngram_order, bits_per_byte").fetchall()
    for name, n, bits in rows:
        if bits is None or math.isinf(bits):
            option = f" at order {n}. Leave it out of --smoothing" if name in (smoothing or ()) else ". Leave it out"
            raise LunaError(f"{name} gives no finite bits per byte{option}.")
    return models.comparison(canvas, rows) if model else models.by_order(canvas, rows)


def _draw_learning(opened: OpenFile, canvas: Canvas, model: list[Model] | None = None) -> Picture:
    from luna_db.charts import models

    names = list(
        map(str, model or [name for name, checks in stored.listed(opened.database, "model, checks") if checks])
    )
    if not 0 < len(names) <= _MOST_LINES:
        raise LunaError(
            f"learning draws from 1 to {_MOST_LINES} models. Make one with luna train, or choose with --model."
        )
    curves = {name: stored.checks_of(opened.database, name) for name in names}
    for name in (name for name, checks in curves.items() if not checks):
        raise LunaError(f"{name} is not checked as it learns, so it has no curve. Leave it out.")
    return models.learning(canvas, curves)


def _draw_vectors(
    opened: OpenFile,
    canvas: Canvas,
    texts: list[str] | None = None,
    top: int | None = None,
    model: list[Any] | None = None,
) -> Picture:
    from luna_db.charts import maps

    if len(model or ()) > 1:
        raise LunaError("vectors draws one model. Give one --model.")
    vectors = vector_models.words(opened, model[0] if model else None)
    words = list(texts or ())
    if opened.settings.rule.spaced:
        words = " ".join(words).split()
    ids = vector_models.ids_of(vectors, words)
    for word in (word for word, number in zip(words, ids, strict=True) if number < 0):
        raise LunaError(hints.why_no_vector(opened, word, vectors.name))
    ids = list(dict.fromkeys(ids))
    asked, subject = len(ids), "The chosen words"
    if asked == 1:
        ids, subject = ids + vectors.nearest(ids, [], top or 20)[0].tolist(), f"Around “{canvas.label(words[0])}”"
    elif not asked:
        ids, subject = vectors.commonest()[: top or 40].tolist(), "The commonest words"
    elif top is not None:
        raise LunaError("--top is for the neighbours of one word. Leave it out.")
    require_count("the number of words", len(ids), 2, _MOST_ROWS + 1)
    points, share = vectors.flattened(ids)
    return maps.words(
        canvas, f"{subject}, by {vectors.name}", vectors.vocabulary.tokens(ids), points, share, asked == 1
    )


# A kind of picture takes the options that its function does.
KINDS: dict[str, Callable[..., Picture]] = {
    "heatmap": _draw_heatmap,
    "next": _draw_next,
    "zipf": _draw_zipf,
    "sparsity": _draw_sparsity,
    "trend": _draw_trend,
    "dispersion": _draw_dispersion,
    "evaluate": _draw_evaluate,
    "learning": _draw_learning,
    "vectors": _draw_vectors,
}


def _some(rows: list[Any]) -> list[Any]:
    if not rows:
        raise LunaError("this corpus has no tokens, so there is nothing to draw. Add some text.")
    return rows
