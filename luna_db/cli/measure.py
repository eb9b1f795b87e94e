"""Commands that measure a language model."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from luna_db.cli import options as shared
from luna_db.cli.receipt import show_inputs
from luna_db.cli.terminal import progress, say
from luna_db.corpus import Corpus
from luna_db.display import plural
from luna_db.ingest.options import Reading


@shared.reads_text
def sparsity(
    db: shared.Db,
    against: Annotated[
        list[str] | None,
        Option(metavar="INPUT", help="Text whose n-grams to look for. May repeat. Default: the holdout, if any."),
    ] = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Show how empty each order's table is.

    Example: luna sparsity stories.duckdb --against other.txt
    """
    with shared.asking(db, format, output, against or (), memory=memory, threads=threads) as (corpus, out):
        with progress() as report:
            answer = corpus.sparsity(against or None, progress=report, **reading)
        show_inputs(corpus.accounts)
        out.show(answer)


@shared.reads_text
def score(
    db: shared.Db,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="Sentences to compare.")] = None,
    file: Annotated[
        list[str] | None, Option(metavar="INPUT", help="Score each document of a file or folder. May repeat.")
    ] = None,
    order: shared.ModelOrder = None,
    smoothing: shared.Smoothing = None,
    k: shared.AddK = 1.0,
    model: shared.Model = None,
    tune: shared.Tune = None,
    as_document: Annotated[bool, Option("--as-document", help="Score a document's start and end too.")] = False,
    explain: Annotated[bool, Option("--explain", help="Give a row for each token.")] = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Say which sentence is likelier, with Kneser-Ney by default.

    Example: luna score stories.duckdb "The cat sat." "Sat cat the."
    """
    with shared.asking(db, format, output, [*(file or ()), model, tune], memory=memory, threads=threads) as (
        corpus,
        out,
    ):
        with progress() as report:
            answer = corpus.score(
                texts or None,
                file=file or None,
                order=order,
                smoothing=smoothing,
                k=k,
                model=model,
                tune=tune,
                as_document=as_document,
                explain=explain,
                progress=report,
                **reading,
            )
        show_inputs(corpus.accounts)
        # In a printed explanation the tokens spell the text, and there is no room to repeat it.
        shown = answer
        if explain and out.kind == "table":
            shown = out.without_empty(answer.drop("text"), "ngram", "count", "context_count", "backoff")
        out.show(answer, shared.END, shown=shown)


@shared.reads_text
def evaluate(
    db: shared.Db,
    inputs: Annotated[
        list[str] | None, Argument(metavar="[INPUT]...", help="Text that the corpus lacks. Default: the holdout.")
    ] = None,
    order: Annotated[list[int] | None, Option(help="May repeat. Default: the stored order.")] = None,
    smoothing: shared.Smoothings = None,
    k: shared.AddK = 1.0,
    model: shared.Models = None,
    tune: shared.Tune = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Measure models: perplexity and bits per byte, with Kneser-Ney by default.

    Example: luna evaluate stories.duckdb other.txt --order 2 --order 3
    """
    with shared.asking(db, format, output, [*(inputs or ()), *(model or ()), tune], memory=memory, threads=threads) as (
        corpus,
        out,
    ):
        with progress() as report:
            answer = corpus.evaluate(
                inputs or None,
                order=order or None,
                smoothing=smoothing or None,
                k=k,
                model=model or None,
                tune=tune,
                progress=report,
                **reading,
            )
        show_inputs(corpus.accounts)
        # A smoother's name is in two columns, and a printed table needs one.
        printed = answer.project("model, * EXCLUDE (model, smoothing)")
        out.show(answer, shown=printed if out.kind == "table" else None)


def export(
    db: shared.Db,
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write; compressed if it ends in .gz.")],
    order: shared.ModelOrder = None,
    model: Annotated[str | None, Option(help="Write this trained model's word vectors, as word2vec does.")] = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Write the Kneser-Ney model as ARPA, for KenLM; or word vectors, for gensim.

    Example: luna export stories.duckdb stories.arpa
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress() as report:
        written = corpus.export(out, order=order, model=model, progress=report)
        columns, sizes, hints = written.columns, written.fetchall(), corpus.hints(written)
    if columns[0] == "tokens":
        say(f"Wrote {out}: {plural(sizes[0][0], 'vector')} of {plural(sizes[0][1], 'dimension')}")
    else:
        say(f"Wrote {out}: {plural(sum(size for _, size in sizes), 'n-gram')} up to order {len(sizes)}")
    for hint in hints:
        say(f"hint: {hint}")
