"""Arguments and options that several commands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from luna_db.cli.output import Format, Output
from luna_db.corpus import Corpus
from luna_db.ingest.options import Reading

# How a table prints a NULL token.
END = {"token": "⟨end⟩"}

_READING = "Reading the input"
_OUTPUT = "Output"
_RESOURCES = "Resources"

Db = Annotated[Path, Argument(metavar="DB", help="The database file.", show_default=False)]
Inputs = Annotated[list[str], Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")]
Top = Annotated[int, Option(help="How many rows; 0 for all.")]
AtStart = Annotated[bool, Option("--at-start", help="Take the text to begin a document.")]
ModelOrder = Annotated[int | None, Option(help="Tokens of context, plus one. Default: the stored order.")]
SMOOTHERS = "none, add-k, witten-bell, stupid-backoff or kneser-ney"
Smoothing = Annotated[str, Option(help=f"{SMOOTHERS}.")]
AddK = Annotated[float, Option("--k", help="What add-k adds to every count.")]

Formats = Annotated[
    Format | None,
    Option("--format", help="How to write the answer. Default: table.", rich_help_panel=_OUTPUT),
]
OutputFile = Annotated[
    Path | None,
    Option(
        "--output",
        help="Write to a .csv, .tsv, .json or .parquet file.",
        rich_help_panel=_OUTPUT,
        metavar="FILE",
    ),
]

Memory = Annotated[str | None, Option(help="Memory to stay near, such as 2GB.", rich_help_panel=_RESOURCES)]
Threads = Annotated[int | None, Option(help="Cores to use. Default: all.", rich_help_panel=_RESOURCES)]

Split = Annotated[
    str | None,
    Option(
        help="What a document of plain text is: line, paragraph, file, or the line that separates them. "
        "Default: chosen for each file.",
        rich_help_panel=_READING,
    ),
]
TextColumn = Annotated[
    list[str] | None,
    Option(help="The column of a table that holds the text. May repeat.", rich_help_panel=_READING),
]
InputFormat = Annotated[
    str | None,
    Option(help="text, csv, tsv, json or parquet. Default: by name and first lines.", rich_help_panel=_READING),
]
Encoding = Annotated[str, Option(help="The text's encoding.", rich_help_panel=_READING)]
EncodingErrors = Annotated[str, Option(help="strict, or replace to accept bad bytes.", rich_help_panel=_READING)]
MultilineCells = Annotated[
    bool | None,
    Option(help="Whether quoted cells span lines. Needed only when an error asks.", rich_help_panel=_READING),
]


def reading(
    split: str | None,
    text_column: list[str] | None,
    input_format: str | None,
    encoding: str,
    encoding_errors: str,
    multiline_cells: bool | None,
) -> Reading:
    return Reading(
        split=split,
        text_column=text_column,
        input_format=input_format,
        encoding=encoding,
        encoding_errors=encoding_errors,
        multiline_cells=multiline_cells,
    )


@contextmanager
def asking(
    db: Path, format: Format | None, file: Path | None, inputs: Iterable[str] = ()
) -> Iterator[tuple[Corpus, Output]]:
    """Open the corpus, and check where the answer will go before any work is done."""
    with Corpus.open(db) as corpus:
        if file is not None:
            corpus.check_output(file, inputs)
        yield corpus, Output.chosen(format, file)
