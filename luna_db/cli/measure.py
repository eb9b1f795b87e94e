"""Commands that treat the counts as a language model, and measure it."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from luna_db.cli import options as shared
from luna_db.cli.receipt import show_inputs
from luna_db.cli.terminal import progress, say
from luna_db.corpus import Corpus
from luna_db.display import plural, visible
from luna_db.ingest.options import Reading

_KENLM_ORDER = 6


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
    smoothing: shared.Smoothing = "kneser-ney",
    k: shared.AddK = 1.0,
    as_document: Annotated[bool, Option("--as-document", help="Score a document's start and end too.")] = False,
    explain: Annotated[bool, Option("--explain", help="Give a row for each token.")] = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Say which sentence is likelier.

    Example: luna score stories.duckdb "The cat sat." "Sat cat the."
    """
    with shared.asking(db, format, output, file or (), memory=memory, threads=threads) as (corpus, out):
        with progress() as report:
            answer = corpus.score(
                texts or None,
                file=file or None,
                order=order,
                smoothing=smoothing,
                k=k,
                as_document=as_document,
                explain=explain,
                progress=report,
                **reading,
            )
        show_inputs(corpus.accounts)
        # In a printed explanation the tokens spell the text, and there is no room to repeat it.
        out.show(answer.drop("text") if explain and out.kind == "table" else answer, shared.END)
        if texts and len(texts) == 1 and os.path.isfile(texts[0]):  # noqa: PTH113 (Path.is_file raises on a long text)
            say(f"hint: that scored the name itself. To score the file's text, use --file {texts[0]}")
        if texts and not explain:
            rows = answer.fetchall()
            _hint_at_unknown_tokens(corpus, rows)
            for text in dict.fromkeys(text for text, log10, *_ in rows if log10 == float("-inf")):
                steps = corpus.score(text, order=order, smoothing=smoothing, as_document=as_document, explain=True)
                (ngram,), *_ = steps.filter("probability = 0").project("ngram").fetchall()
                say(f'hint: "{visible(text)}" has probability 0, because "{visible(ngram)}" never occurs.')


def _hint_at_unknown_tokens(corpus: Corpus, rows: list[tuple[str, float, int, int, float]]) -> None:
    with_unknown = [row[1:4] for row in set(rows) if row[3]]
    advice = " A build with --unit char can tell them apart." if corpus.settings.rule.spaced else ""
    if any(alike > 1 and figures[0] > float("-inf") for figures, alike in Counter(with_unknown).items()):
        say(f"hint: texts that differ only in unknown tokens score the same, so the comparison says nothing.{advice}")
    elif len(rows) > 1 and with_unknown:
        unknown = plural(sum(row[3] for row in rows), "unknown token")
        say(f"hint: the comparison rests partly on {unknown}, and the model scores all such tokens alike.{advice}")


@shared.reads_text
def evaluate(
    db: shared.Db,
    inputs: Annotated[
        list[str] | None, Argument(metavar="[INPUT]...", help="Text that the corpus lacks. Default: the holdout.")
    ] = None,
    order: Annotated[list[int] | None, Option(help="May repeat. Default: the stored order.")] = None,
    smoothing: shared.Smoothings = None,
    k: shared.AddK = 1.0,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Measure models: perplexity and bits per byte, with Kneser-Ney by default.

    Example: luna evaluate stories.duckdb other.txt --order 2 --order 3
    """
    with shared.asking(db, format, output, inputs or (), memory=memory, threads=threads) as (corpus, out):
        with progress() as report:
            answer = corpus.evaluate(
                inputs or None,
                order=order or None,
                smoothing=smoothing or "kneser-ney",
                k=k,
                progress=report,
                **reading,
            )
        show_inputs(corpus.accounts)
        out.show(answer)
        free = ["spacing"] * corpus.settings.rule.spaced + ["letter case"] * corpus.settings.lowercase
        if free:
            say(f"hint: this model does not predict {' or '.join(free)}, which bits_per_byte therefore leaves out.")


def export(
    db: shared.Db,
    out: Annotated[Path, Argument(metavar="OUT.arpa", help="The file to write; compressed if it ends in .gz.")],
    order: shared.ModelOrder = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Write the Kneser-Ney model as ARPA, for KenLM.

    Example: luna export stories.duckdb stories.arpa
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress() as report:
        sizes = corpus.export(out, order=order, progress=report).fetchall()
    say(f"Wrote {out}: {plural(sum(size for _, size in sizes), 'n-gram')} up to order {len(sizes)}")
    if len(sizes) > _KENLM_ORDER:
        say(
            f"hint: a stock KenLM will not load a model above order {_KENLM_ORDER}. Export with --order "
            f"{_KENLM_ORDER}, or compile KenLM with KENLM_MAX_ORDER={len(sizes)}."
        )
