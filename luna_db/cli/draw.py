"""Commands that make pictures."""

import warnings
from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from luna_db.api.picturing import KINDS
from luna_db.cli import options as shared
from luna_db.cli.receipt import show_inputs
from luna_db.cli.terminal import progress, say
from luna_db.corpus import Corpus
from luna_db.ingest.options import Reading


@shared.reads_text
def plot(
    db: shared.Db,
    kind: Annotated[str, Argument(metavar="KIND", help=f"{', '.join(KINDS)}.", autocompletion=shared.one_of(KINDS))],
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write: .png or .svg.")],
    texts: Annotated[
        list[str] | None,
        Argument(
            metavar="[TEXT]...",
            help="next: the context. trend, dispersion: the queries. heatmap, vectors: the tokens.",
        ),
    ] = None,
    top: Annotated[int | None, Option(help="How many rows, bars, groups or words, up to 100.")] = None,
    by: shared.By = None,
    cql: shared.Cql = False,
    where: shared.Where = None,
    substring: shared.Substring = False,
    ignore_case: shared.IgnoreCase = False,
    at_start: shared.AtStart = False,
    order: Annotated[list[int] | None, Option(help="next, evaluate: as in that command. May repeat.")] = None,
    smoothing: shared.Smoothings = None,
    model: Annotated[
        list[str] | None,
        Option(help="next, evaluate: as in that command. learning, vectors: a trained model. May repeat."),
    ] = None,
    against: Annotated[
        list[str] | None, Option(metavar="INPUT", help="sparsity, evaluate: text to measure on. Default: the holdout.")
    ] = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Draw a picture of the corpus.

    Example: luna plot stories.duckdb next once.png "Once upon a"
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, warnings.catch_warnings(record=True) as cautions:
        warnings.simplefilter("always", UserWarning)
        corpus.check_output(out, against or ())
        corpus.plot(
            kind,
            out,
            texts or None,
            top=top,
            by=by,
            cql=cql,
            where=where,
            substring=substring,
            ignore_case=ignore_case,
            at_start=at_start,
            order=order or None,
            smoothing=smoothing or None,
            model=model,
            against=against or None,
            **reading,
        )
    show_inputs(corpus.accounts)
    say(f"Wrote {out}")
    for caution in dict.fromkeys(str(caution.message) for caution in cautions):
        say(f"hint: {caution}")


def report(
    db: shared.Db,
    out: Annotated[Path, Argument(metavar="OUT.html", help="The page to write.")],
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Describe the corpus in one self-contained web page.

    Example: luna report stories.duckdb stories.html
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress() as tell:
        corpus.report(out, progress=tell)
    say(f"Wrote {out}")
