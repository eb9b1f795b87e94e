"""Questions that audit a training set, and write it clean."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from duckdb import DuckDBPyRelation

from luna_db.api import hints, vector_models
from luna_db.api.arguments import PathLike, limit, reader
from luna_db.api.choosing import Choice, Model
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError, require_count, require_text
from luna_db.ingest.options import Reading, ReadOptions, listed_inputs, read_options
from luna_db.settings import LONGEST_WINDOW
from luna_db.store.conditions import select
from luna_db.store.workspace import user_path

if TYPE_CHECKING:
    from luna_db.audit.clean import Cleaned
    from luna_db.store.jobs import Progress

THRESHOLD = 0.8


def overlap(
    opened: OpenFile,
    inputs: Any = None,
    *,
    texts: Any = None,
    order: int = 8,
    exact: bool = False,
    pairs: bool = False,
    summary: bool = False,
    apart: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> DuckDBPyRelation:
    """`text, longest_match, seen_share, doc_id, passage, covered_share, documents` for each text, or the holdout's."""
    from luna_db.audit.comparison import Comparison
    from luna_db.audit.overlap import Overlap
    from luna_db.audit.shelf import Shelf

    opened.settings.require_documents("overlap")
    require_count("--order", order, 1, LONGEST_WINDOW)
    if pairs and summary:
        raise LunaError("--pairs and --summary are different tables. Ask for one at a time.")
    if (tables := _texts(opened, inputs, texts, read_options(reading), apart=apart)) is None:
        raise LunaError("there is no text to look for. Give a file, or build with --holdout.")
    database, finder = opened.database, opened.counts.finder if exact else None
    with Comparison.of(database, Shelf(database, ["documents"]), progress, finder) as comparison:
        found = Overlap(database, comparison, int(order), bool(apart))
        answer = (found.pairs if pairs else found.summary if summary else found.measures)(tables)
    return opened.advised(
        answer, hints.overlap, found.half_covered, found.texts, given=inputs is not None or texts is not None
    )


def duplicates(
    opened: OpenFile, *, threshold: float = THRESHOLD, top: int = 0, progress: Progress | None = None
) -> DuckDBPyRelation:
    """`doc_id, cluster, similarity, text` for the copies and near copies, in the `top` largest clusters or all."""
    from luna_db.audit.duplicates import Duplicates
    from luna_db.audit.shelf import Shelf

    opened.settings.require_documents("duplicates")
    database, threshold, top = opened.database, _threshold(threshold), limit(top)
    shelf = Shelf(database, database.settings.text_tables)
    found = Duplicates.of(database, shelf, threshold, progress)
    answer = found.relation(database, shelf, top)
    return opened.advised(answer, hints.duplicates, len(found.numbers), len(found.redundant), len(shelf), top)


def clean(
    opened: OpenFile,
    out: PathLike,
    *,
    against: Any = None,
    texts: Any = None,
    apart: bool = False,
    duplicates: bool = False,
    threshold: float | None = None,
    where: str | None = None,
    max_perplexity: float | None = None,
    model: Model | None = None,
    classifier: PathLike | None = None,
    keep: Any = None,
    removed: PathLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Cleaned:
    """Write the documents that pass some filters. `against` and `texts` are what must not leak. Returns a receipt."""
    from luna_db.audit.clean import Cleaning

    opened.settings.require_documents("clean")
    database, options, opened.accounts = opened.database, read_options(reading), []
    looks = against is not None or texts is not None
    if not looks and (apart or options != ReadOptions()):
        raise LunaError("--apart and the options that read an input are for --against. Give that, or leave them out.")
    if threshold is not None and not duplicates:
        raise LunaError("--threshold is for --duplicates. Add that, or leave it out.")
    if (max_perplexity is None) != (model is None):
        raise LunaError(
            "--max-perplexity and --model go together: a limit, and a model to score with, such as another database, "
            "since this one has memorised its own documents."
        )
    if max_perplexity is not None and not (isinstance(max_perplexity, int | float) and 1 <= max_perplexity < math.inf):
        raise LunaError(f"--max-perplexity cannot be {max_perplexity!r}. Give a number of 1 or more, such as 500.")
    if (classifier is None) != (keep is None):
        raise LunaError("--classifier and --keep go together: a trained dan, and the label of the documents to keep.")
    threshold = _threshold(THRESHOLD if threshold is None else threshold)
    path, *others = _outputs(opened, [out, *[removed] * (removed is not None)], against, force=force)
    with Choice(opened, progress=progress) as choice:
        scorer = None if model is None else choice.one(model, None)
        if choice.memorised:
            raise LunaError(
                "--model uses this corpus's counts, which have memorised its documents. Give another model."
            )
        judge = None if classifier is None else choice.enter_context(vector_models.classifier(opened, classifier))
        labels = judge.named(keep) if judge else []
        cleaning = Cleaning(database, path, progress, *others)
        if where is not None:
            cleaning.keep_where(select(database, database.text_order, require_text(where), cleaning.rows))
        if looks:
            cleaning.drop_leaks(_texts(opened, against, texts, options, apart=apart) or ())
        if scorer and max_perplexity:
            cleaning.drop_unlikely(scorer, max_perplexity)
        if judge:
            cleaning.keep_labelled(judge, labels)
    if duplicates:
        cleaning.drop_duplicates(threshold)
    cleaning.write()
    cleaning.receipt.hints += hints.clean(
        cleaning.receipt, choice.trained, joined=len(options.text_columns) > 1 and not apart
    )
    return cleaning.receipt


def _threshold(threshold: float) -> float:
    if not (isinstance(threshold, int | float) and 0.1 <= threshold <= 1):
        raise LunaError(f"--threshold cannot be {threshold!r}. Give a similarity from 0.1 to 1, such as 0.8.")
    return float(threshold)


def _texts(opened: OpenFile, inputs: Any, texts: Any, options: ReadOptions, *, apart: bool) -> Iterable[Any] | None:
    """As `other_text` gives them; or each text column's in turn, with its name."""
    if not apart:
        return opened.other_text(inputs, texts, options)
    if len(options.text_columns) < 2:
        raise LunaError("--apart checks several columns one by one. Name each with --text-column.")
    inputs = listed_inputs(inputs)
    if any(isinstance(one, str) and (one == "-" or user_path(one).is_fifo()) for one in inputs):
        raise LunaError("--apart reads the input once for each column, which a pipe does not allow. Save it as a file.")

    def tables() -> Iterator[Any]:
        import pyarrow as pa

        from luna_db.audit.overlap import PART

        opened.accounts = []
        for name in dict.fromkeys(options.text_columns):
            source = reader(inputs, texts, replace(options, text_column=name), opened.path)
            yield from (
                one.append_column(PART, pa.repeat(name, len(one))) for one in source.tables(opened.database.scratch)
            )
            opened.accounts += source.accounts

    return tables()


def _outputs(opened: OpenFile, named: list[Any], against: Any, *, force: bool) -> list[Path]:
    from luna_db.audit.dataset import format_of

    paths = list(map(user_path, named))
    if len({path.resolve() for path in paths}) < len(paths):
        raise LunaError(f"{paths[0]} cannot hold both the clean documents and --removed. Give two names.")
    for path in paths:
        if format_of(path) == ".txt" and path is not paths[0]:
            raise LunaError(
                f"{path} would be plain text, which has no place for the reasons. End it in .jsonl or .csv."
            )
        opened.check_output(path, (one for one in listed_inputs(against) if isinstance(one, str | Path)))
        if not path.resolve().parent.is_dir():
            raise LunaError(f"the folder of {path} does not exist. Create it, or choose another path.")
        if path.exists() and not force:  # an output that is an argument is easily taken for an input
            raise LunaError(f"{path} already exists. Replace it with --force, or choose another name.")
    return paths
