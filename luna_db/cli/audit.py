"""Commands that audit a training set."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from luna_db.api.auditing import THRESHOLD
from luna_db.cli import options as shared
from luna_db.cli.receipt import show_cleaned, show_inputs
from luna_db.cli.terminal import progress
from luna_db.corpus import Corpus
from luna_db.ingest.options import Reading

Apart = Annotated[bool, Option("--apart", help="Check each --text-column on its own, and not joined.")]
_PRINTED_CLUSTERS = 10


@shared.reads_text
def overlap(
    db: shared.Db,
    inputs: Annotated[
        list[str] | None, Argument(metavar="[INPUT]...", help="A benchmark, or some samples. Default: the holdout.")
    ] = None,
    order: Annotated[int, Option(help="How many words in a row count as shared.")] = 8,
    exact: Annotated[
        bool, Option("--exact", help="Compare the file's own tokens, so that case and punctuation count.")
    ] = False,
    pairs: Annotated[
        bool, Option("--pairs", help="Give a row for each text and document that holds some of it.")
    ] = False,
    summary: Annotated[bool, Option("--summary", help="Count the texts that each published rule flags.")] = False,
    apart: Apart = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Show how much of each text is already in the corpus.

    Example: luna overlap stories.duckdb benchmark.jsonl --text-column question
    """
    with shared.asking(db, format, output, inputs or (), memory=memory, threads=threads) as (corpus, out):
        with progress() as report:
            shown = answer = corpus.overlap(
                inputs or None,
                order=order,
                exact=exact,
                pairs=pairs,
                summary=summary,
                apart=apart,
                progress=report,
                **reading,
            )
        show_inputs(corpus.accounts)
        if out.kind == "table" and not summary:  # there is no room for the input's other columns
            names = answer.columns[: (3 if pairs else 7) + apart]
            shown = out.abridged(answer.project(", ".join(names)), *{"text", "passage"}.intersection(names))
        out.show(answer, shown=shown)


def duplicates(
    db: shared.Db,
    threshold: Annotated[
        float, Option(help="The least share of five-word runs that two documents have in common.")
    ] = THRESHOLD,
    top: Annotated[
        int | None, Option(help=f"How many clusters; 0 for all. Default: {_PRINTED_CLUSTERS} in a table, else all.")
    ] = None,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Find the copies and near copies, in clusters.

    Example: luna duplicates stories.duckdb --threshold 0.7
    """
    with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
        with progress() as report:
            top = _PRINTED_CLUSTERS * (out.kind == "table") if top is None else top
            answer = corpus.duplicates(threshold=threshold, top=top, progress=report)
        out.show(answer, shown=out.abridged(answer, "text"))


@shared.reads_text
def clean(
    db: shared.Db,
    out: Annotated[
        Path,
        Argument(metavar="OUT", help="The file to write: .jsonl, .parquet, .csv, .tsv or .txt, and .gz or the like."),
    ],
    against: Annotated[
        list[str] | None, Option(metavar="INPUT", help="Drop the documents that leak this benchmark. May repeat.")
    ] = None,
    apart: Apart = False,
    duplicates: Annotated[bool, Option("--duplicates", help="Keep only the first of each cluster of copies.")] = False,
    threshold: Annotated[float | None, Option(help=f"As in luna duplicates. Default: {THRESHOLD}.")] = None,
    where: Annotated[str | None, Option(metavar="SQL", help="Keep only the documents that meet a condition.")] = None,
    max_perplexity: Annotated[float | None, Option(help="Drop the documents that --model finds less likely.")] = None,
    model: Annotated[
        str | None, Option(help="What scores them: another database, an ARPA file, hf:NAME or a trained model.")
    ] = None,
    classifier: Annotated[
        str | None, Option(metavar="NAME", help="A trained dan, or another database that has one, to label them.")
    ] = None,
    keep: Annotated[list[str] | None, Option(metavar="LABEL", help="Keep those that it labels so. May repeat.")] = None,
    removed: Annotated[
        Path | None, Option(metavar="FILE", help="Write the dropped documents here, with a reason.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace files that are already there.")] = False,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Write the documents that pass some filters, as a dataset.

    Example: luna clean stories.duckdb clean.jsonl --against benchmark.jsonl --text-column question --duplicates
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress() as report:
        receipt = corpus.clean(
            out,
            against=against or None,
            apart=apart,
            duplicates=duplicates,
            threshold=threshold,
            where=where,
            max_perplexity=max_perplexity,
            model=model,
            classifier=classifier,
            keep=keep or None,
            removed=removed,
            force=force,
            progress=report,
            **reading,
        )
    show_inputs(corpus.accounts)
    show_cleaned(receipt)
