"""Commands that train models, and look after them."""

from typing import Annotated, Any

from typer import Argument, Option

from luna_db.cli import options as shared
from luna_db.cli.receipt import show_trained
from luna_db.cli.terminal import progress, say
from luna_db.corpus import Corpus
from luna_db.lm.recipe import KINDS, MINUTES


def _setting(help: str) -> Any:
    return Option(help=help, rich_help_panel="Sizes and rates")


def train(
    db: shared.Db,
    kind: Annotated[str, Argument(metavar="KIND", help=f"{', '.join(KINDS)}.", autocompletion=shared.one_of(KINDS))],
    name: Annotated[str | None, Option(help="What to call it in --model. Default: its kind.")] = None,
    minutes: Annotated[float | None, Option(help=f"The longest that it may train. Default: {MINUTES:g}.")] = None,
    epochs: Annotated[float | None, Option(help="Read the corpus so many times, however long that takes.")] = None,
    seed: Annotated[int, Option(help="The same seed and --epochs give the same model.")] = 0,
    device: Annotated[str | None, Option(help="Such as cpu or cuda. Default: a GPU if there is one.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the model that has that name.")] = False,
    width: Annotated[int | None, _setting("The size of an embedding and of a layer.")] = None,
    layers: Annotated[int | None, _setting("How many layers.")] = None,
    context: Annotated[int | None, _setting("How many tokens back nnlm and gpt look, and rnn and lstm learn.")] = None,
    vocabulary: Annotated[int | None, _setting("The most types that get an embedding of their own.")] = None,
    batch: Annotated[int | None, _setting("Tokens for each step.")] = None,
    learning_rate: Annotated[float | None, _setting("AdamW's, at its highest.")] = None,
    dropout: Annotated[float | None, _setting("The share of each vector that is dropped, at its highest.")] = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Train a neural language model, and store it in the database.

    Example: luna train stories.duckdb lstm --minutes 3
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress(logged=True) as report:
        receipt = corpus.train(
            kind,
            name=name,
            minutes=minutes,
            epochs=epochs,
            seed=seed,
            device=device,
            force=force,
            width=width,
            layers=layers,
            context=context,
            vocabulary=vocabulary,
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
        out.show(answer, shown=answer.drop("settings") if out.kind == "table" else None)
