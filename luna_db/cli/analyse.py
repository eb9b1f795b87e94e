"""Commands for corpus statistics."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from luna_db.api.likeness import WEIGHTINGS
from luna_db.api.statistics import SORTS, VARIANTS
from luna_db.cli import concordance, table
from luna_db.cli import options as shared
from luna_db.cli.terminal import progress

Variant = Annotated[
    str,
    Option(
        help="TF-IDF's formula: plain, which is count × ln(N / df), or sklearn.", autocompletion=shared.one_of(VARIANTS)
    ),
]


def collocations(
    db: shared.Db,
    word: Annotated[str | None, Argument(metavar="[WORD]", help="Give only this word's partners.")] = None,
    window: Annotated[int, Option(help="How many tokens apart a pair may be.")] = 1,
    min_count: Annotated[int | None, Option(help="Leave out pairs seen fewer times. Default: 2.")] = None,
    sort: Annotated[
        str, Option(help="log_likelihood, pmi, npmi, t_score, log_dice or count.", autocompletion=shared.one_of(SORTS))
    ] = "log_likelihood",
    top: shared.Top = 20,
    where: shared.Where = None,
    ignore_case: shared.IgnoreCase = False,
    no_punctuation: shared.NoPunctuation = False,
    stop_words: shared.StopWords = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Show which tokens go together.

    Example: luna collocations stories.duckdb little --window 2
    """
    with shared.asking(db, format, output, [stop_words], memory=memory, threads=threads) as (corpus, out):
        answer = corpus.collocations(
            word,
            window=window,
            min_count=min_count,
            sort=sort,
            where=where,
            top=top,
            ignore_case=ignore_case,
            no_punctuation=no_punctuation,
            stop_words=stop_words,
        )
        out.show(answer)


def keywords(
    db: shared.Db,
    where: Annotated[
        str | None, Option(metavar="SQL", help="The documents to describe. The others are the reference.")
    ] = None,
    reference: Annotated[Path | None, Option(metavar="DB", help="Compare with another database instead.")] = None,
    order: Annotated[int, Option(help="Compare n-grams of this length.")] = 1,
    attribute: shared.Attribute = None,
    top: shared.Top = 20,
    ignore_case: shared.IgnoreCase = False,
    no_punctuation: shared.NoPunctuation = False,
    stop_words: shared.StopWords = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Show what sets a part of the corpus apart.

    Example: luna keywords stories.duckdb --where "text LIKE '%Luna%'"
    """
    with shared.asking(db, format, output, [reference, stop_words], memory=memory, threads=threads) as (corpus, out):
        answer = corpus.keywords(
            where=where,
            reference=reference,
            order=order,
            attribute=attribute,
            top=top,
            ignore_case=ignore_case,
            no_punctuation=no_punctuation,
            stop_words=stop_words,
        )
        out.show(answer)


def tfidf(
    db: shared.Db,
    doc: Annotated[list[int] | None, Option(metavar="ID", help="A doc_id. May repeat. Default: all.")] = None,
    top: Annotated[int, Option(help="How many rows for each document; 0 for all.")] = 20,
    variant: Variant = "plain",
    where: shared.Where = None,
    ignore_case: shared.IgnoreCase = False,
    no_punctuation: shared.NoPunctuation = False,
    stop_words: shared.StopWords = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Show each document's telling words.

    Example: luna tfidf stories.duckdb --doc 1 --top 5
    """
    with shared.asking(db, format, output, [stop_words], memory=memory, threads=threads) as (corpus, out):
        answer = corpus.tfidf(
            doc=doc or None,
            top=top,
            variant=variant,
            where=where,
            ignore_case=ignore_case,
            no_punctuation=no_punctuation,
            stop_words=stop_words,
        )
        out.show(answer)


def search(
    db: shared.Db,
    query: Annotated[str, Argument(metavar="QUERY", help="Some words, in any order.")],
    top: shared.Top = 20,
    weighting: Annotated[str, Option(help="tfidf or count.", autocompletion=shared.one_of(WEIGHTINGS))] = "tfidf",
    variant: Variant = "plain",
    where: shared.Where = None,
    ignore_case: shared.IgnoreCase = False,
    model: Annotated[
        str | None, Option(help="Compare vectors: a trained model such as svd, or an encoder as hf:NAME or its folder.")
    ] = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Find the documents nearest a query, by cosine.

    Example: luna search stories.duckdb "moon cat milk"
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        with progress(logged=True) as report:
            answer = corpus.search(
                query,
                top=top,
                weighting=weighting,
                variant=variant,
                where=where,
                ignore_case=ignore_case,
                model=model,
                progress=report,
            )
        out.show(answer, shown=out.abridged(answer, "text"))


def similar(
    db: shared.Db,
    word: Annotated[str | None, Argument(metavar="[WORD]", help="One token; with --in, any phrase.")] = None,
    top: shared.Top = 20,
    min_count: Annotated[int, Option(help="Leave out tokens seen fewer times.")] = 1,
    ignore_case: shared.IgnoreCase = False,
    model: Annotated[
        str | None, Option(help="Compare vectors: a trained model such as svd. With --in: elmo, hf:NAME or its folder.")
    ] = None,
    plus: Annotated[list[str] | None, Option(metavar="WORD", help="Add a word's vector. May repeat.")] = None,
    minus: Annotated[list[str] | None, Option(metavar="WORD", help="Subtract a word's vector. May repeat.")] = None,
    in_: Annotated[
        str | None, Option("--in", metavar="SENTENCE", help="List the lines that use the word as this sentence does.")
    ] = None,
    width: Annotated[int | None, Option(help="With --in: characters of context on each side. Default: 40.")] = None,
    where: shared.Where = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Find words that are used in the same contexts, or lines that use a word in the same sense.

    Example: luna similar stories.duckdb Lily
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        with progress(logged=True) as report:
            answer = corpus.similar(
                word,
                top=top,
                min_count=min_count,
                ignore_case=ignore_case,
                model=model,
                plus=plus or (),
                minus=minus or (),
                in_=in_,
                width=width,
                where=where,
                progress=report,
            )
        out.show(answer, layout=table.lines if in_ is None else concordance.lines)
