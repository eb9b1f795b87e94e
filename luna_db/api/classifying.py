"""Give texts the labels that a classifier has learnt."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api import hints, vector_models
from luna_db.api.arguments import PathLike, listed
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError
from luna_db.ingest.options import Reading, is_frame, read_options

if TYPE_CHECKING:
    from luna_db.store.jobs import Progress


def classify(
    opened: OpenFile,
    texts: str | Iterable[str] | None = None,
    *,
    file: Any = None,
    model: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> DuckDBPyRelation:
    """`text, label, probability` for each text, or each document of `file`, by a trained dan."""
    from luna_db.lm import streaming
    from luna_db.vectors.classifier import COLUMNS

    session, options = opened.database, read_options(reading)
    if file is None and is_frame(texts):
        texts, file = None, texts
    if (texts is None) == (file is None):
        raise LunaError("classify needs either some texts or --file. Give one of them.")
    opened.accounts, typed = [], [] if texts is None else listed(texts)
    with vector_models.classifier(opened, model) as classifier:
        feed, unread = streaming.Feed([classifier], True, progress), classifier.unread(typed[: hints.HINTED])
        if file is not None:
            rows = feed.beside_documents(
                session, classifier.judge, COLUMNS, opened.other_text(file, None, options) or ()
            )
        elif typed:
            rows = feed.beside_texts(session, classifier.judge, typed)
        else:
            rows = session.table(COLUMNS, [], [], [])
        answer = rows.project(f"* REPLACE (label::{classifier.labels.type} AS label)")
    opened.advised(session.holding(rows, answer), hints.classify, typed, unread)
    return vector_models.advised(opened, answer, model or classifier.name)
