"""Commands that look things up."""

import re
import sys
from typing import Annotated, Unpack

from typer import Argument, Option

from luna_db.cli import concordance, table
from luna_db.cli import options as shared
from luna_db.cli.hints import other_forms, why_empty
from luna_db.cli.receipt import show_inputs
from luna_db.cli.terminal import say
from luna_db.corpus import Corpus
from luna_db.display import NO_VALUE, visible
from luna_db.ingest.options import Reading

_HINTED_PHRASES = 5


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
    substring: shared.Substring = False,
    ignore_case: shared.IgnoreCase = False,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Give a row for each value of a column.")] = None,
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
        if not out.show(shown, {"*": NO_VALUE, "count": f"<{corpus.settings.min_count}", "per_million": ""}):
            why_empty(corpus, "there was nothing to count.", where=where)
        elif phrases and len(phrases) <= _HINTED_PHRASES and not (substring or ignore_case or where):
            for phrase in dict.fromkeys(phrases):
                _hint_at_other_readings(corpus, phrase)


def _hint_at_other_readings(corpus: Corpus, phrase: str) -> None:
    if "*" in phrase and phrase.strip("* "):
        say(f'hint: count reads * as a star. For wildcards, use: luna top DB --pattern "{visible(phrase)}"')
    elif sys.stderr.isatty() and corpus.settings.rule.spaced:
        if forms := other_forms(corpus, phrase):
            say(f"hint: {phrase} also occurs as {forms}")
        elif corpus.count(phrase).fetchall()[0][1] == 0:
            say(f'hint: "{visible(phrase)}" never occurs as whole tokens. To look inside them, add --substring.')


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
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Show what follows a context: one row of the table.

    Example: luna next stories.duckdb "Once upon"
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        row = corpus.next(context, top=top, order=order, smoothing=smoothing, k=k, at_start=at_start)
        if not out.show(row, shared.END | {"count": f"<{corpus.settings.min_count}"}):
            say(f"hint: {_why_unseen(corpus, context, order, at_start)}")


def _why_unseen(corpus: Corpus, context: str, order: int | None, at_start: bool) -> str:
    unseen = f'no document begins with "{visible(context)}"' if at_start else f'"{visible(context)}" never occurs'
    if corpus.settings.lossy:
        return f'"{visible(context)}" occurs fewer than {corpus.settings.min_count} times, so it has no row.'
    if ending := corpus.seen_ending(context, order=order):
        return f'{unseen}. Its longest ending that occurs is "{visible(ending)}".'
    return f"{unseen}, nor does any ending of it."


def top(
    db: shared.Db,
    order: Annotated[
        int | None, Option(help="The n-grams' length. It may exceed the stored order. Default: 1.")
    ] = None,
    top: shared.Top = 20,
    pattern: Annotated[
        str | None, Option(help='Only n-grams like "little * named": * is a token or part of one.')
    ] = None,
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
            ignore_case=ignore_case,
            where=where,
            no_punctuation=no_punctuation,
            stop_words=stop_words,
        )
        shown = out.show(answer)
        if corpus.settings.lossy and (pattern or order not in (None, 1)) and shown < (top or shown + 1):
            say(f"hint: any others occur fewer than {corpus.settings.min_count} times, and were left out of the file.")
        elif not shown:
            cause = (
                "no n-gram fits --pattern."
                if pattern
                else "no n-gram is left. Lower --order, or leave out fewer tokens."
            )
            why_empty(corpus, cause, where=where)


def find(
    db: shared.Db,
    phrase: Annotated[
        str, Argument(metavar="PHRASE", help=r"What to find. * is a token or part of one, and \* a star.")
    ],
    width: Annotated[int, Option(help="Characters of context on each side.")] = 40,
    top: shared.Top = 20,
    substring: shared.Substring = False,
    ignore_case: shared.IgnoreCase = False,
    where: shared.Where = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Show a phrase in its contexts: a concordance.

    Example: luna find stories.duckdb "little * named"
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        answer = corpus.find(phrase, width=width, top=top, substring=substring, ignore_case=ignore_case, where=where)
        shown = out.show(answer, layout=concordance.lines)
        if shown == top > 0:
            say(f"hint: these are the first {top:,}. For every occurrence, add --top 0.")
        elif not shown:
            looser = ["--ignore-case"] * (not ignore_case) + ["--substring"] * (not substring)
            advice = f" Try {' or '.join(looser)}." if looser else ""
            why_empty(corpus, f'"{visible(phrase)}" was not found.{advice}', where=where)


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
