"""Commands that take a query: a plain pattern, or CQL."""

from typing import Annotated

from typer import Argument, Option

from luna_db.api.querying import NEAR_SORTS
from luna_db.cli import concordance
from luna_db.cli import options as shared
from luna_db.index.sorting import SIDES

_QUERY = "* is a token or part of one, and go|went gives alternatives. A backslash before either is the sign itself."
Query = Annotated[str, Argument(metavar="QUERY", help=_QUERY)]


def find(
    db: shared.Db,
    phrase: Query,
    cql: shared.Cql = False,
    width: Annotated[int, Option(help="Characters of context on each side.")] = 40,
    top: Annotated[int | None, Option(help="How many lines; 0 for all. Default: 20, or the whole sample.")] = None,
    skip: Annotated[int, Option(help="Pass over so many lines first.")] = 0,
    sort: Annotated[
        list[str] | None,
        Option(help="By the match, or left or right of it. May repeat.", autocompletion=shared.one_of(SIDES)),
    ] = None,
    sample: Annotated[int | None, Option(help="Take so many matches at random.")] = None,
    seed: Annotated[int, Option(help="Another seed gives another sample.")] = 0,
    show: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column of documents, or an attribute of the match, to add. May repeat."),
    ] = None,
    substring: shared.Substring = False,
    ignore_case: shared.IgnoreCase = False,
    where: shared.Where = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Show a query's matches in their contexts: a concordance.

    Example: luna find stories.duckdb "little * named" --sort right
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        answer = corpus.find(
            phrase,
            cql=cql,
            width=width,
            top=top,
            skip=skip,
            sort=sort or (),
            sample=sample,
            seed=seed,
            show=show or (),
            substring=substring,
            ignore_case=ignore_case,
            where=where,
        )
        texts = [name for name, kind in zip(answer.columns[4:], answer.types[4:], strict=True) if kind.id == "varchar"]
        out.show(answer, layout=concordance.lines, shown=out.abridged(answer, *texts) if texts else None)


def near(
    db: shared.Db,
    query: Query,
    cql: shared.Cql = False,
    span: Annotated[int, Option(help="How many tokens to look at on each side.")] = 4,
    left: Annotated[int | None, Option(help="The same, for the left side only. Default: --span.")] = None,
    right: Annotated[int | None, Option(help="The same, for the right side only. Default: --span.")] = None,
    min_count: Annotated[int, Option(help="Leave out tokens seen there fewer times.")] = 2,
    sort: Annotated[
        str, Option(help="log_likelihood, pmi, t_score, log_dice or count.", autocompletion=shared.one_of(NEAR_SORTS))
    ] = "log_likelihood",
    top: shared.Top = 20,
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
    """List the words around a query's matches.

    Example: luna near stories.duckdb "cat|dog" --no-punctuation
    """
    with shared.asking(db, format, output, [stop_words], memory=memory, threads=threads) as (corpus, out):
        answer = corpus.near(
            query,
            cql=cql,
            span=span,
            left=left,
            right=right,
            min_count=min_count,
            sort=sort,
            top=top,
            attribute=attribute,
            ignore_case=ignore_case,
            where=where,
            no_punctuation=no_punctuation,
            stop_words=stop_words,
        )
        out.show(answer)


def dispersion(
    db: shared.Db,
    queries: Annotated[list[str], Argument(metavar="QUERY...", help=_QUERY)],
    cql: shared.Cql = False,
    by: shared.By = None,
    substring: shared.Substring = False,
    ignore_case: shared.IgnoreCase = False,
    where: shared.Where = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Say how evenly some queries are spread over the documents, or other parts.

    Example: luna dispersion stories.duckdb Lily little
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        out.show(corpus.dispersion(queries, cql=cql, by=by, substring=substring, ignore_case=ignore_case, where=where))
