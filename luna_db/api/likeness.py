"""Which documents are like a query, and which words or lines like a word: by counts, or by a model's vectors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from duckdb import DuckDBPyRelation

from luna_db.api import hints, vector_models
from luna_db.api.arguments import PathLike, first_rows, limit, listed
from luna_db.api.open_file import OpenFile
from luna_db.api.statistics import VARIANTS
from luna_db.errors import LunaError, require_choice, require_count, require_text

if TYPE_CHECKING:
    from luna_db.store.jobs import Progress

WEIGHTINGS = ("tfidf", "count")


def search(
    opened: OpenFile,
    query: str,
    *,
    top: int = 20,
    weighting: str = "tfidf",
    variant: str = "plain",
    where: str | None = None,
    ignore_case: bool = False,
    model: PathLike | None = None,
    progress: Progress | None = None,
) -> DuckDBPyRelation:
    """`doc_id, score, text` for the documents nearest a query, by cosine."""
    require_choice("--weighting", weighting, WEIGHTINGS)
    require_choice("--variant", variant, VARIANTS)
    query, top, condition = require_text(query), limit(top), opened.condition(where)
    _require_counts(ignore_case, model)
    if model is None:
        options = {"weighting": weighting, "variant": variant, "condition": condition, "ignore_case": bool(ignore_case)}
        answer = opened.macro("search", query, top=top, **options)
        return opened.advised(answer, hints.search, query, where, ignore_case=bool(ignore_case))
    from luna_db.vectors.sparse import ranked

    vectors = vector_models.documents(opened, model, variant if weighting == "tfidf" else weighting)
    database, stream = opened.database, opened.counts.finder.stream
    chosen = stream.chosen(condition)
    cosines = vectors.cosines(query, np.ones(database.totals.documents, bool) if chosen is None else chosen, progress)
    numbers, scores = ranked(cosines, ~np.isnan(cosines), top)
    best = database.table(
        {"doc_id": "BIGINT", "score": "DOUBLE"}, stream.documents.doc_ids[numbers].tolist(), scores.tolist()
    )
    answer = best.join(database.relation("SELECT doc_id, text FROM documents"), "doc_id").order("score DESC, doc_id")
    cause = "no word of the query has both a vector and a weight. Check the letter case, or try --weighting count."
    return vector_models.advised(opened, opened.advised(answer, hints.empty, cause, where=where), model)


def similar(
    opened: OpenFile,
    word: str | None = None,
    *,
    top: int = 20,
    min_count: int = 1,
    ignore_case: bool = False,
    model: PathLike | None = None,
    plus: str | Iterable[str] = (),
    minus: str | Iterable[str] = (),
    in_: str | None = None,
    width: int | None = None,
    where: str | None = None,
    progress: Progress | None = None,
) -> DuckDBPyRelation:
    """`token, similarity` for the tokens that are used like a word; with `in_`, `find`'s columns and `similarity`."""
    require_count("--min-count", min_count, 0)
    added, taken, top = listed(plus), listed(minus), limit(top)
    _require_counts(ignore_case, model)
    if ignore_case and opened.settings.lossy:
        opened.settings.require_unpruned("--ignore-case")
    if word is None and not added:
        raise LunaError("similar needs a word. Give one, or an analogy: --plus king --plus woman --minus man")
    if in_ is not None:
        if word is None or added or taken or min_count != 1:
            raise LunaError("--in ranks the lines of one word. Give that word, and no --plus, --minus or --min-count.")
        return _lines(opened, require_text(word), require_text(in_), model, top, width, where, progress)
    if width is not None or where is not None:
        raise LunaError("--width and --where are for the lines that --in lists. Add that, or leave them out.")
    if model is not None:
        return _neighbours(
            opened, model, added if word is None else [require_text(word), *added], taken, top, int(min_count)
        )
    if added or taken:
        raise LunaError("--plus and --minus add vectors up. Make some with luna train DB svd, and give --model svd.")
    answer = first_rows(_counted_neighbours(opened, require_text(word), int(min_count), bool(ignore_case)), top)
    return opened.advised(
        answer, hints.empty, "no other token shares a neighbour with it. This needs more text.", word=word
    )


def _counted_neighbours(opened: OpenFile, word: str, min_count: int, any_case: bool) -> DuckDBPyRelation:
    """Most of the work is the same for every word, so it is kept from the second on."""
    table, asked = f"_luna_contexts_{int(any_case)}", opened.counts.asked
    if asked[table] == 1:
        opened.database.run(f"CREATE TEMP TABLE IF NOT EXISTS {table} AS FROM _luna_contexts({any_case})")
    if asked[table]:
        found = opened.macro("_luna_alike", table, word, min_count, any_case)
    else:
        found = opened.macro("similar_words", word, min_count=min_count, ignore_case=any_case)
    asked[table] += 1
    return found


def _require_counts(ignore_case: bool, model: PathLike | None) -> None:
    if ignore_case and model is not None:
        raise LunaError("a model keeps the letter case that it learnt. Build with --lowercase, and train on that.")


def _neighbours(
    opened: OpenFile, model: PathLike, plus: list[str], minus: list[str], top: int, min_count: int
) -> DuckDBPyRelation:
    vectors, columns = vector_models.words(opened, model), {"token": "VARCHAR", "similarity": "DOUBLE"}
    ids = vector_models.ids_of(vectors, [*plus, *minus])
    if lacking := [word for word, number in zip([*plus, *minus], ids, strict=True) if number < 0]:
        answer = opened.advised(opened.database.table(columns, [], []), hints.no_vector, lacking[0], vectors.name)
    else:
        found, cosines = vectors.nearest(ids[: len(plus)], ids[len(plus) :], top, min_count)
        answer = opened.database.table(columns, vectors.vocabulary.tokens(found), cosines.tolist())
        opened.advised(answer, hints.empty, "the words cancel out, or --min-count leaves no other.")
    return vector_models.advised(opened, answer, model)


def _lines(
    opened: OpenFile,
    word: str,
    sentence: str,
    model: PathLike | None,
    top: int,
    width: int | None,
    where: str | None,
    progress: Progress | None,
) -> DuckDBPyRelation:
    from luna_db.vectors import senses

    require_count("--width", width := 40 if width is None else width, 0, 10**8)
    opened.settings.require_documents("--in")
    if model is None:
        raise LunaError("--in needs a model that reads the sentence. Give --model elmo, once trained, or hf:NAME.")
    finder = opened.counts.finder
    query, chosen = senses.Query.of(finder.vocabulary, word, sentence), finder.stream.chosen(opened.condition(where))
    columns = query.nearest(finder, vector_models.encoder(opened, model), chosen, top, int(width), progress)
    answer = opened.database.table(senses.COLUMNS, *columns)
    opened.advised(answer, hints.senses, word, query.times, where)
    return vector_models.advised(opened, answer, model)
