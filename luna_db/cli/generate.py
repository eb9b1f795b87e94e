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
    temperature: Annotated[float, Option(help="Below 1 sharpens each row, and above 1 flattens it.")] = 1.0,
    top_k: Annotated[int | None, Option(help="Draw from only this many likeliest tokens.")] = None,
    top_p: Annotated[float | None, Option(help="Draw from the fewest likeliest tokens that hold this share.")] = None,
    smoothing: shared.Smoothing = None,
    k: shared.AddK = 1.0,
    model: shared.Model = None,
    tune: shared.Tune = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Generate text from the raw counts, or from another model.

    Example: luna sample stories.duckdb --prompt "Once upon" --seed 7
    """
    with shared.asking(db, format, output, [model, tune], memory=memory, threads=threads) as (corpus, out):
        texts = corpus.sample(
            prompt=prompt,
            at_start=at_start,
            length=length,
            n=n,
            seed=seed,
            order=order,
            greedy=greedy,
            temperature=temperature,
            top_k=top_k,
            top_p=top_p,
            smoothing=smoothing,
            k=k,
            model=model,
            tune=tune,
        )
        out.show(texts)
