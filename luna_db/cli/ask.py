"""Commands that look things up."""

import re
import sys
from typing import Annotated, Unpack

from typer import Argument, Option

from luna_db.api.choosing import smoother_of
from luna_db.cli import options as shared
from luna_db.cli import table
from luna_db.cli.receipt import show_inputs
from luna_db.display import NO_VALUE
from luna_db.ingest.options import Reading


def info(db: shared.Db, format: shared.Formats = None, output: shared.OutputFile = None) -> None:
    """Show what is in a database.

    Example: luna info stories.duckdb
    """
    with shared.asking(db, format, output) as (corpus, out):
        out.show(corpus.info(), layout=table.record)


@shared.reads_text
def count(
    db: shared.Db,
    phrases: Annotated[
        list[str] | None, Argument(metavar="[PHRASE]...", help="Words or phrases, of any length.")
    ] = None,
    file: Annotated[
        list[str] | None, Option(metavar="INPUT", help="Count each line or row of a file too. May repeat.")
    ] = None,
    patterns: Annotated[bool, Option("--patterns", help="Read * and | as find does.")] = False,
    cql: shared.Cql = False,
    substring: shared.Substring = False,
    ignore_case: shared.IgnoreCase = False,
    by: shared.By = None,
    where: shared.Where = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Count words or phrases.

    Example: luna count stories.duckdb Luna Lily "Once upon a time"
    """
    with shared.asking(db, format, output, file or (), memory=memory, threads=threads) as (corpus, out):
        answer = corpus.count(
            phrases or None,
            file=file or None,
            patterns=patterns,
            cql=cql,
            substring=substring,
            ignore_case=ignore_case,
            by=by,
            where=where,
            **reading,
        )
        show_inputs(corpus.accounts)
        shown = out.abridged(answer, answer.columns[1]) if by and answer.types[1].id == "varchar" else answer
        if corpus.settings.lossy and out.kind == "table":
            shown = shown.drop("fewer_than")
        out.show(answer, {"*": NO_VALUE, "count": f"<{corpus.settings.min_count}", "per_million": ""}, shown=shown)


def next_(
    db: shared.Db,
    context: Annotated[str, Argument(metavar="CONTEXT", help="The text before. Empty for the unigram row.")] = "",
    top: shared.Top = 20,
    order: Annotated[int | None, Option(help="Use only the last ORDER - 1 tokens of the context.")] = None,
    smoothing: shared.Smoothing = None,
    k: shared.AddK = 1.0,
    model: shared.Model = None,
    tune: shared.Tune = None,
    at_start: shared.AtStart = False,
    temperature: Annotated[float, Option(help="Below 1 sharpens the row, and above 1 flattens it.")] = 1.0,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Show what follows a context: one row of the table, or of another model.

    Example: luna next stories.duckdb "Once upon"
    """
    with shared.asking(db, format, output, [model, tune], memory=memory, threads=threads) as (corpus, out):
        row = corpus.next(
            context,
            top=top,
            order=order,
            smoothing=smoothing,
            k=k,
            at_start=at_start,
            temperature=temperature,
            model=model,
            tune=tune,
        )
        shown = row if smoother_of(model or "none") else out.without_empty(row, "count")
        out.show(row, shared.END | {"count": f"<{corpus.settings.min_count}" * corpus.settings.pruned}, shown=shown)


def top(
    db: shared.Db,
    order: Annotated[
        int | None, Option(help="The n-grams' length. It may exceed the stored order. Default: 1.")
    ] = None,
    top: shared.Top = 20,
    pattern: Annotated[
        str | None,
        Option(help='Only n-grams like "little * named": * is a token or part of one; | parts alternatives.'),
    ] = None,
    cql: shared.Cql = False,
    attribute: shared.Attribute = None,
    ignore_case: shared.IgnoreCase = False,
    where: shared.Where = None,
    no_punctuation: shared.NoPunctuation = False,
    stop_words: shared.StopWords = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """List the commonest n-grams.

    Example: luna top stories.duckdb --order 3
    """
    with shared.asking(db, format, output, [stop_words], memory=memory, threads=threads) as (corpus, out):
        answer = corpus.top(
            order=order,
            top=top,
            pattern=pattern,
            cql=cql,
            attribute=attribute,
            ignore_case=ignore_case,
            where=where,
            no_punctuation=no_punctuation,
            stop_words=stop_words,
        )
        out.show(answer)


def sql(
    db: shared.Db,
    query: Annotated[str, Argument(metavar="QUERY", help="DuckDB SQL, or - to read it from standard input.")],
    write: Annotated[bool, Option("--write", help="Allow statements that write.")] = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Run any SQL. It is read-only unless you allow more.

    Example: luna sql stories.duckdb "FROM bigrams WHERE w1 = 'Luna'"
    """
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    # Any quoted string in the query may be a file that it reads.
    quoted = [text for _, text in re.findall(r"""(['"])([^'"\n\0]{1,200})\1""", query) if text.strip("./")]
    with shared.asking(db, format, output, quoted, memory=memory, threads=threads) as (corpus, out):
        answer = corpus.sql(query, write=write)
        if answer.columns != ["success"] or len(answer):
            out.show(answer, {"*": "NULL"})
