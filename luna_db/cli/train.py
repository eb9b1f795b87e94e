"""Commands that train models, and look after them."""

from typing import Annotated, Any, Unpack

from typer import Argument, Option

from luna_db.cli import options as shared
from luna_db.cli.receipt import show_inputs, show_trained
from luna_db.cli.terminal import progress, say
from luna_db.corpus import Corpus
from luna_db.ingest.options import Reading
from luna_db.recipe import KINDS, MINUTES


def _setting(help: str) -> Any:
    return Option(help=help, rich_help_panel="Sizes and rates")


def train(
    db: shared.Db,
    kind: Annotated[str, Argument(metavar="KIND", help=f"{', '.join(KINDS)}.", autocompletion=shared.one_of(KINDS))],
    name: Annotated[str | None, Option(help="What to call it in --model. Default: its kind.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="dan: the column of documents to learn.")] = None,
    cbow: Annotated[bool, Option("--cbow", help="word2vec: CBOW, in place of skip-gram.")] = False,
    minutes: Annotated[float | None, Option(help=f"The longest that it may train. Default: {MINUTES:g}.")] = None,
    epochs: Annotated[float | None, Option(help="Read the corpus so many times, however long that takes.")] = None,
    seed: Annotated[int, Option(help="The same seed and --epochs give the same model.")] = 0,
    device: Annotated[str | None, Option(help="Such as cpu or cuda. Default: a GPU if there is one.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the model that has that name.")] = False,
    width: Annotated[int | None, _setting("The size of an embedding and of a layer.")] = None,
    layers: Annotated[int | None, _setting("How many layers.")] = None,
    context: Annotated[
        int | None, _setting("How many tokens back a network looks or learns; for svd and word2vec, the window.")
    ] = None,
    vocabulary: Annotated[int | None, _setting("The most types that get an embedding of their own.")] = None,
    min_count: Annotated[int | None, _setting("How often a type must occur to get one.")] = None,
    batch: Annotated[int | None, _setting("Tokens for each step.")] = None,
    learning_rate: Annotated[float | None, _setting("At its highest.")] = None,
    dropout: Annotated[
        float | None, _setting("The share that is dropped of each vector, or for dan of the tokens.")
    ] = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Train a language model, word vectors or a classifier, and store it in the database.

    Example: luna train stories.duckdb lstm --minutes 3
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress(logged=True) as report:
        receipt = corpus.train(
            kind,
            name=name,
            label=label,
            cbow=cbow,
            minutes=minutes,
            epochs=epochs,
            seed=seed,
            device=device,
            force=force,
            width=width,
            layers=layers,
            context=context,
            vocabulary=vocabulary,
            min_count=min_count,
            batch=batch,
            learning_rate=learning_rate,
            dropout=dropout,
            progress=report,
        )
    show_trained(db, receipt)


def models(
    db: shared.Db,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete a model, and leave no trace of it.")] = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """List the trained models.

    Example: luna models stories.duckdb
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        with progress() as report:
            answer = corpus.models(delete=delete, progress=report)
        if delete is not None:
            say(f"Deleted {delete}")
        shown = out.without_empty(answer.drop("settings"), "epochs", "perplexity", "accuracy")
        out.show(answer, shown=shown if out.kind == "table" else None)


@shared.reads_text
def classify(
    db: shared.Db,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="Texts to label.")] = None,
    file: Annotated[
        list[str] | None, Option(metavar="INPUT", help="Label each document of a file or folder. May repeat.")
    ] = None,
    model: Annotated[str | None, Option(help="A trained dan, or another database. Default: the file's own.")] = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Label texts, as a classifier has learnt from a column.

    Example: luna classify reviews.duckdb "A wonderful film."
    """
    with shared.asking(db, format, output, [*(file or ()), model], memory=memory, threads=threads) as (corpus, out):
        with progress() as report:
            answer = corpus.classify(texts or None, file=file or None, model=model, progress=report, **reading)
        show_inputs(corpus.accounts)
        out.show(answer, shown=out.abridged(answer, "text"))
