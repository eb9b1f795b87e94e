"""Commands that write a database."""

from typing import Annotated, Unpack

from typer import Option

from luna_db.cli import options as shared
from luna_db.cli.receipt import show_receipt
from luna_db.cli.terminal import progress, say
from luna_db.corpus import Corpus
from luna_db.display import plural
from luna_db.errors import LunaError
from luna_db.ingest.options import Reading
from luna_db.rule import UNITS

Index = Annotated[
    bool | None, Option(help="Whether to store the index of long phrases. Default: yes, but not for char and byte.")
]
Metadata = Annotated[
    str | None, Option(metavar="FILE", help="A table with a row for each file, whose columns join its documents.")
]


@shared.reads_text
def build(
    db: shared.Db,
    inputs: shared.Inputs,
    metadata: Metadata = None,
    unit: Annotated[
        str | None,
        Option(
            help="What a token is: word, whitespace, char, byte, or a model's subwords: hf:NAME or a tokenizer.json. "
            "Default: word, unless the input has its own tokens.",
            autocompletion=shared.one_of(UNITS),
        ),
    ] = None,
    tokens: Annotated[str | None, Option(metavar="COLUMN", help="A list column that gives each row's tokens.")] = None,
    attribute: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A list column with a value for each token, such as lemma. May repeat."),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Whose rules of letter case apply. Only tr and az differ.")
    ] = None,
    order: Annotated[int, Option(help="The longest stored n-gram, from 1 to 10.")] = 5,
    lowercase: Annotated[bool, Option("--lowercase", help="Count every token in lower case.")] = False,
    holdout: Annotated[float, Option(help="A share of the documents to set aside for evaluate, such as 0.1.")] = 0.0,
    min_count: Annotated[int, Option(help="Drop n-grams above order 1 that are seen fewer times.")] = 1,
    counts_only: Annotated[bool, Option("--counts-only", help="Leave out the documents and their positions.")] = False,
    index: Index = None,
    spark: Annotated[str | None, Option(metavar="MASTER", help="Count on Spark, such as spark://host:7077.")] = None,
    work_dir: Annotated[
        str | None, Option(metavar="DIR", help="For --spark: a folder that every machine mounts.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the luna database that is already there.")] = False,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Count a corpus into a new database.

    Example: luna build stories.duckdb stories.txt
    """
    with progress() as report:
        corpus = Corpus.build(
            db,
            inputs,
            metadata=metadata,
            unit=unit,
            tokens=tokens,
            attribute=attribute or (),
            language=language,
            index=index,
            order=order,
            lowercase=lowercase,
            holdout=holdout,
            min_count=min_count,
            counts_only=counts_only,
            spark=spark,
            work_dir=work_dir,
            force=force,
            memory=memory,
            threads=threads,
            progress=report,
            **reading,
        )
    corpus.close()
    assert corpus.receipt
    show_receipt(f"Built {db}", corpus.receipt)


@shared.reads_text
def add(
    db: shared.Db,
    inputs: shared.Inputs,
    metadata: Metadata = None,
    allow_duplicates: Annotated[
        bool, Option("--allow-duplicates", help="Add an input even if all its documents are there already.")
    ] = False,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
    **reading: Unpack[Reading],
) -> None:
    """Add documents to a database, and count it again.

    Example: luna add stories.duckdb more.txt
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress() as report:
        receipt = corpus.add(inputs, metadata=metadata, allow_duplicates=allow_duplicates, progress=report, **reading)
    show_receipt(f"Updated {db}", receipt)


def remove(
    db: shared.Db,
    where: Annotated[str, Option(metavar="SQL", help="A condition on the table documents.")],
    include_holdout: Annotated[
        bool, Option(help="Whether held-out documents that meet it go too. They do by default.")
    ] = True,
    drop_models: Annotated[bool, Option("--drop-models", help="Delete the models that learnt from them.")] = False,
    keep_models: Annotated[bool, Option("--keep-models", help="Keep those models, which may recite them.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the documents that would go, and change nothing.")] = False,
    format: shared.Formats = None,
    output: shared.OutputFile = None,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Remove documents from a database, and count it again.

    Example: luna remove stories.duckdb --where "text LIKE '%dragon%'"
    """
    if dry_run:
        with shared.asking(db, format, output, memory=memory, threads=threads) as (corpus, out):
            answer = corpus.remove(where, include_holdout=include_holdout, dry_run=True)
            going = out.show(answer, shown=out.abridged(answer, "text"))
        say(f"Would remove {plural(going, 'document')}. Nothing was changed.")
        return
    if format or output:
        raise LunaError("--format and --output are for the list that --dry-run gives. Add that, or leave them out.")
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress() as report:
        receipt = corpus.remove(
            where, include_holdout=include_holdout, drop_models=drop_models, keep_models=keep_models, progress=report
        )
    show_receipt(f"Updated {db}", receipt)


def upgrade(
    db: shared.Db,
    index: Index = None,
    retokenize: Annotated[
        bool, Option("--retokenize", help="Cut the text by today's rule. Counts may change.")
    ] = False,
    memory: shared.Memory = None,
    threads: shared.Threads = None,
) -> None:
    """Store a database in today's format, with an index.

    Example: luna upgrade stories.duckdb
    """
    with Corpus.open(db, memory=memory, threads=threads) as corpus, progress() as report:
        receipt = corpus.upgrade(index=index, retokenize=retokenize, progress=report)
    show_receipt(f"Upgraded {db}", receipt)
