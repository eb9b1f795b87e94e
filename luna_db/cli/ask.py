"""Commands that look things up."""

import re
import sys
from typing import Annotated

from typer import Argument, Option

from luna_db.cli import options as shared
from luna_db.cli.terminal import say, visible
from luna_db.corpus import Corpus

_HINTED_PHRASES = 5


def info(db: shared.Db, format: shared.Formats = None, output: shared.OutputFile = None) -> None:
    """Show what is in a database.

    Example: luna info stories.duckdb
    """
    with shared.asking(db, format, output) as (corpus, out):
        out.show(corpus.info(), sideways=True)


def count(
    db: shared.Db,
    phrases: Annotated[list[str], Argument(metavar="PHRASE...", help="Words or phrases, of any length.")],
    format: shared.Formats = None,
    output: shared.OutputFile = None,
) -> None:
    """Count words or phrases.

    Example: luna count stories.duckdb Luna Lily "Once upon a time"
    """
    with shared.asking(db, format, output) as (corpus, out):
        out.show(corpus.count(phrases))
        if sys.stderr.isatty() and corpus.settings.spaced and len(phrases) <= _HINTED_PHRASES:
            for phrase in dict.fromkeys(phrases):
                if forms := corpus.other_forms(phrase).limit(4).fetchall():
                    say(f"hint: {phrase} also occurs as " + ", ".join(f"{form} ({times:,})" for form, times in forms))


def next_(
    db: shared.Db,
    context: Annotated[str, Argument(metavar="CONTEXT", help="The text before. Empty for the unigram row.")] = "",
    top: shared.Top = 20,
    order: Annotated[int | None, Option(help="Use only the last ORDER - 1 tokens of the context.")] = None,
    smoothing: shared.Smoothing = "none",
    k: shared.AddK = 1.0,
    at_start: shared.AtStart = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
) -> None:
    """Show what follows a context: one row of the table.

    Example: luna next stories.duckdb "Once upon"
    """
    with shared.asking(db, format, output) as (corpus, out):
        row = corpus.next(context, top=top, order=order, smoothing=smoothing, k=k, at_start=at_start).materialize()
        out.show(row, shared.END)
        if not len(row):
            say(f"hint: {_why_unseen(corpus, context, order, at_start)}")


def _why_unseen(corpus: Corpus, context: str, order: int | None, at_start: bool) -> str:
    unseen = f'no document begins with "{visible(context)}"' if at_start else f'"{visible(context)}" never occurs'
    if ending := corpus.seen_ending(context, order=order):
        return f'{unseen}. Its longest ending that occurs is "{visible(ending)}".'
    return f"{unseen}, nor does any ending of it."


def top(
    db: shared.Db,
    order: Annotated[int, Option(help="The n-grams' length. It may exceed the stored order.")] = 1,
    top: shared.Top = 20,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
) -> None:
    """List the commonest n-grams.

    Example: luna top stories.duckdb --order 3
    """
    with shared.asking(db, format, output) as (corpus, out):
        out.show(corpus.top(order=order, top=top))


def sql(
    db: shared.Db,
    query: Annotated[str, Argument(metavar="QUERY", help="DuckDB SQL, or - to read it from standard input.")],
    write: Annotated[bool, Option("--write", help="Allow statements that write.")] = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
) -> None:
    """Run any SQL. It is read-only unless you allow more.

    Example: luna sql stories.duckdb "FROM bigrams WHERE w1 = 'Luna'"
    """
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    # Any quoted string in the query may be a file that it reads.
    quoted = [text for _, text in re.findall(r"""(['"])([^'"\n\0]{1,200})\1""", query) if text.strip("./")]
    with shared.asking(db, format, output, quoted) as (corpus, out):
        answer = corpus.sql(query, write=write)
        if answer.columns != ["success"] or len(answer):
            out.show(answer, {"*": "NULL"})
