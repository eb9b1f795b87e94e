"""Commands that make text."""

from typing import Annotated

from typer import Option

from luna_db.cli import options as shared


def sample(
    db: shared.Db,
    prompt: Annotated[str | None, Option(help="Text to continue. Default: start as a document starts.")] = None,
    at_start: shared.AtStart = False,
    length: Annotated[int, Option(help="The most new tokens.")] = 100,
    n: Annotated[int, Option("--n", "-n", help="How many texts.")] = 1,
    seed: Annotated[int | None, Option(help="The same seed gives the same text.")] = None,
    order: Annotated[
        int | None,
        Option(help="Tokens of context, plus one. Default: up to 3 for words, else the stored order."),
    ] = None,
    greedy: Annotated[bool, Option("--greedy", help="Always take the likeliest token.")] = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
) -> None:
    """Generate text from the tables.

    Example: luna sample stories.duckdb --prompt "Once upon" --seed 7
    """
    with shared.asking(db, format, output) as (corpus, out):
        texts = corpus.sample(
            prompt=prompt, at_start=at_start, length=length, n=n, seed=seed, order=order, greedy=greedy
        )
        out.show(texts)
