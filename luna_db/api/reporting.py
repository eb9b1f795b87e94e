"""What a report holds. Beneath each table, the page shows the SQL or the command that gives it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from luna_db.api import asking, modelling, picturing, statistics
from luna_db.api.arguments import PathLike
from luna_db.api.auditing import THRESHOLD
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError
from luna_db.index.finder import Finder
from luna_db.index.passages import repeated_passages
from luna_db.store.format import read_habits
from luna_db.store.jobs import Job, Jobs, Progress
from luna_db.store.outputs import check_same_kind
from luna_db.store.session import Session
from luna_db.store.statements import identifier
from luna_db.store.workspace import replacing, user_path
from luna_db.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from luna_db.charts.page import Figure, Table

_COMMON_WORDS = r"SELECT token FROM vocabulary ORDER BY regexp_matches(token, '^\pL') DESC, count DESC, token LIMIT 3"
_MOST_GROUPS = 300


def report(opened: OpenFile, out: PathLike, *, progress: Progress | None = None) -> Path:
    """Write one self-contained HTML page that describes the corpus."""
    path = user_path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise LunaError(f"a report is a web page, so {path} must end in .html.")
    opened.check_output(path)
    check_same_kind(path, "a report", rb": corpus report</title>")
    picturing.require_plotting()
    # The queries run while this thread imports matplotlib and draws.
    with replacing(path) as draft, Jobs(opened.database, progress) as jobs:
        asked = list(_questions(opened))
        answers: list[Future[Any]] = [
            jobs.start(question.pop("job", None) or _answer(question["source"])) for _, question in asked
        ]
        jobs.progress("Drawing", 0, None)
        from luna_db.charts.page import Section, Table, page

        sections = {
            title: Section(title)
            for title in ("Size", "Commonest", "Pictures", "Collocations", "Repetition", "Samples")
        }
        sections["Pictures"].figures = list(_figures(opened))
        sections["Samples"].tables = [_samples(opened)]
        for (title, question), found in zip(asked, jobs.finish("Counting", answers), strict=True):
            sections[title].tables.append(Table(**question, **found))
        filled = [section for section in sections.values() if section.tables or section.figures]
        draft.write_text(page(_name(opened), filled), encoding="utf-8")
    return path


def _name(opened: OpenFile) -> str:
    return opened.path.name if opened.path else "corpus.duckdb"


def _questions(opened: OpenFile) -> Iterator[tuple[str, dict[str, Any]]]:
    wordlike, tokens = opened.settings.rule.wordlike, opened.counts.tokens
    plain = ", no_punctuation := true" * wordlike
    yield (
        "Size",
        {
            "title": "The corpus",
            "source": "SELECT unit, documents, tokens, types, holdout_documents AS held_out\nFROM corpus_info()",
        },
    )
    yield (
        "Size",
        {"title": "N-grams", "source": "SELECT ngram_order, total, distinct_ngrams, singletons\nFROM sparsity()"},
    )
    for n, title in enumerate(["Words" if wordlike else "Tokens", "Pairs", "Triples"], 1):
        if opened.settings.knows(n):
            yield "Commonest", {"title": title, "source": f"FROM top_ngrams({n}, top := 15{plain})"}
    if not opened.settings.knows(2):
        return
    least = max(20 if tokens > 10**7 else 5 if tokens > 10**5 else 2, opened.settings.min_count)
    for title, sort in ("Most evident", "log_likelihood"), ("Most exclusive", "log_dice"):
        pairs = f"collocations(min_count := {least}, sort := '{sort}'{plain})"
        source = f"SELECT first, second, count, {sort}\nFROM {pairs}\nLIMIT 15"
        yield "Collocations", {"title": title, "source": source}
    if opened.settings.counts_only:
        return
    note = "Copies and near copies, each cluster shown by its first document."
    source = shlex.join(["luna", "duplicates", _name(opened), "--top", "10"])
    yield "Repetition", {"title": "Largest clusters", "source": source, "note": note, "wide": True, "job": _clusters}
    length = 12 if wordlike else 60
    note = f"Each is at least {length} tokens long, and is shown by its opening."
    source = f"FROM repeated_passages({length}, top := 10)"
    job = partial(_passages, length)
    yield "Repetition", {"title": "Repeated passages", "source": source, "note": note, "wide": True, "job": job}


def _figures(opened: OpenFile) -> Iterator[Figure]:
    from luna_db.charts.canvas import Canvas
    from luna_db.charts.page import Figure

    def figure(caption: str, kind: str, *arguments: str, **options: Any) -> Figure:
        picture = picturing.KINDS[kind](opened, Canvas(vector=True, compact=True), **options)
        return Figure(picture, caption, shlex.join(["luna", "plot", _name(opened), kind, f"{kind}.png", *arguments]))

    if not opened.counts.tokens:
        return
    if opened.settings.order > 1:
        yield figure(
            "How likely each of the commonest tokens is to follow each other one.", "heatmap", "--top", "14", top=14
        )
    for word in _typeable(opened, [token for (token,) in opened.database.rows(_COMMON_WORDS)])[
        : opened.settings.knows(2)
    ]:
        yield figure(
            "One row of that table. Sampling picks a place on the scale from 0 to 1.", "next", word, texts=[word]
        )
    yield figure("A few tokens are very common, and most are rare.", "zipf")
    yield figure("The longer the n-gram, the emptier its table.", "sparsity")
    if (column := _grouping(opened)) and (words := _telling(opened, column)):
        caption = "The tokens that best tell the first groups from the last."
        words = [re.sub(r"[*|]", r"\\\g<0>", word) for word in words]
        yield figure(caption, "trend", "--by", column, "--", *words, texts=words, by=column)
    if asking.info(opened).project("holdout_documents").fetchall()[0][0]:
        yield figure("How well each model predicts the held-out documents.", "evaluate")


def _grouping(opened: OpenFile) -> str | None:
    """A column that puts the documents in a few groups. One that tells the time is preferred."""
    columns = [
        name
        for name in opened.database.relation("FROM documents").columns
        if name not in ("doc_id", "text", read_habits(opened.database.connection).file_column)
        and not opened.database.text_order.doubt(name)
    ]
    for name in sorted(columns, key=lambda name: name.lower() not in ("year", "date")):
        [(groups, documents)] = opened.database.relation(
            f"SELECT count(DISTINCT {identifier(name)}), count(*) FROM documents"
        ).fetchall()
        if 1 < groups <= (_MOST_GROUPS if name.lower() in ("year", "date") else min(_MOST_GROUPS, documents // 2)):
            return name
    return None


def _telling(opened: OpenFile, column: str) -> list[str]:
    name = identifier(column)
    early = f"{name} <= (SELECT quantile_disc(DISTINCT {name}, 0.49) FROM documents)"
    sides = (
        statistics.keywords(opened, where=where, top=2, no_punctuation=True) for where in (early, f"NOT ({early})")
    )
    return _typeable(opened, dict.fromkeys(token for side in sides for token, *_ in side.fetchall()))


def _typeable(opened: OpenFile, tokens: Iterable[str]) -> list[str]:
    """A byte such as \\xED cannot be typed as a phrase."""
    return [token for token in tokens if opened.counts.vocabulary.tokenize(token) == [token]]


def _samples(opened: OpenFile) -> Table:
    from luna_db.charts.page import Table

    length = 30 if opened.settings.rule.wordlike else 150
    options: dict[str, Any] = {"n": 4, "length": length, "seed": 1}
    if opened.settings.pruned:
        options["smoothing"] = "kneser-ney"
    rows = modelling.sample(opened, **options).project("text").fetchall()
    command = shlex.join(["luna", "sample", _name(opened)]) + "".join(
        f" --{name} {value}" for name, value in options.items()
    )
    return Table("Text drawn from the tables", command, ["text"], rows, wide=True)


def _clusters(session: Session) -> dict[str, Any]:
    from luna_db.audit.duplicates import Duplicates
    from luna_db.audit.shelf import Shelf

    shelf = Shelf(session, session.settings.text_tables)
    members = Duplicates.of(session, shelf, THRESHOLD, None).relation(session, shelf, 10)
    clusters = members.aggregate("arg_min(left(text, 200), doc_id) AS opening, count(*) AS count, cluster", "cluster")
    return {"columns": clusters.columns, "rows": clusters.order("count DESC, cluster").fetchall()}


def _passages(length: int, session: Session) -> dict[str, Any]:
    rows = repeated_passages(Finder(session, Vocabulary(session)), length, 10)
    return {"columns": ["opening", "count", "doc_id"], "rows": rows}


def _answer(query: str) -> Job[dict[str, Any]]:
    return lambda session: {"columns": (rows := session.relation(query)).columns, "rows": rows.fetchall()}
