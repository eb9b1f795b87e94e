"""Arguments and options that several commands share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from luna_db import display
from luna_db.cli.output import Format, Output
from luna_db.corpus import Corpus
from luna_db.ingest.options import COLUMN_TYPES, FORMATS, ReadOptions
from luna_db.lm.ngram.smoothing import SMOOTHERS

# How a table prints a NULL token.
END = {"token": display.END}

Command = TypeVar("Command", bound=Callable[..., None])
_OUTPUT = "Output"
_RESOURCES = "Resources"


def one_of(choices: Iterable[str]) -> Callable[[], list[str]]:
    """What the shell offers. The library checks the value, so that Python gets the same message."""
    return lambda: list(choices)


Db = Annotated[Path, Argument(metavar="DB", help="The database file.", show_default=False)]
Inputs = Annotated[list[str], Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")]
Top = Annotated[int, Option(help="How many rows; 0 for all.")]
AtStart = Annotated[bool, Option("--at-start", help="Take the text to begin a document.")]
ModelOrder = Annotated[int | None, Option(help="Tokens of context, plus one. Default: the stored order.")]
_SMOOTHERS = f"{', '.join(SMOOTHERS)}."
Smoothing = Annotated[str | None, Option(help=_SMOOTHERS, autocompletion=one_of(SMOOTHERS))]
Smoothings = Annotated[list[str] | None, Option(help=f"{_SMOOTHERS} May repeat.", autocompletion=one_of(SMOOTHERS))]
_MODELS = (
    "A smoother, infinigram, a trained model, another database, an ARPA file, hf:NAME or its folder, "
    "or a mixture such as 0.3*kneser-ney+0.7*lstm."
)
Model = Annotated[str | None, Option(help=_MODELS)]
Models = Annotated[list[str] | None, Option(help=f"{_MODELS} May repeat.")]
Tune = Annotated[str | None, Option(metavar="INPUT", help="Fit a mixture's weights on this text.")]
AddK = Annotated[float, Option("--k", help="What add-k adds to every count.")]

Where = Annotated[
    str | None, Option(metavar="SQL", help='Use only the documents that meet a condition, such as "year < 1900".')
]
Substring = Annotated[bool, Option("--substring", help="Match characters anywhere, not whole tokens.")]
IgnoreCase = Annotated[bool, Option("--ignore-case", help="Take a word in any letter case as one.")]
Cql = Annotated[bool, Option("--cql", help="The query is in the Corpus Query Language.")]
Attribute = Annotated[str | None, Option(metavar="NAME", help="Count an attribute, such as lemma, in place of words.")]
By = Annotated[
    str | None,
    Option(metavar="SQL", help='The parts: a column of documents, or an expression such as "year // 10 * 10".'),
]
NoPunctuation = Annotated[bool, Option("--no-punctuation", help="Leave out whatever holds a punctuation token.")]
StopWords = Annotated[
    str | None,
    Option(
        metavar="FILE|CODE",
        help="Leave out whatever holds a word of this file, or of a language's broad list, such as en.",
    ),
]

Formats = Annotated[
    Format | None,
    Option("--format", help="How to write the answer. Default: table.", rich_help_panel=_OUTPUT),
]
OutputFile = Annotated[
    Path | None,
    Option(
        "--output",
        help="Write to a .csv, .tsv, .json, .jsonl, .parquet or .xlsx file.",
        rich_help_panel=_OUTPUT,
        metavar="FILE",
    ),
]

Memory = Annotated[
    str | None,
    Option(
        help="Memory to stay near: 200MB or more. Default: 80% of the machine or container.", rich_help_panel=_RESOURCES
    ),
]
Threads = Annotated[int | None, Option(help="The most cores to use. Default: all.", rich_help_panel=_RESOURCES)]


def _reading_option(name: str, kind: Any, help: str) -> Parameter:
    option = Option(help=help, rich_help_panel="Reading the input")
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=getattr(ReadOptions, name), annotation=Annotated[kind, option]
    )


_READING_OPTIONS = [
    _reading_option(
        "split",
        str | None,
        "What a document is, in text or prose: line, paragraph, file, or the line that separates them. "
        "Default: chosen for each file.",
    ),
    _reading_option(
        "text_column", list[str] | None, "The column that holds the text, or a path such as a.b.c. May repeat."
    ),
    _reading_option(
        "column_type", list[str] | None, f"NAME=TYPE settles a column as {', '.join(COLUMN_TYPES)}. May repeat."
    ),
    _reading_option("input_format", str | None, f"{', '.join(FORMATS)}. Default: by name and first lines."),
    _reading_option("encoding", str, "The text's encoding."),
    _reading_option("encoding_errors", str, "strict, or replace to accept bad bytes."),
    _reading_option("header", bool, "Whether a CSV or TSV names its columns. If not, they are column_1, column_2, …"),
    _reading_option("multiline_cells", bool | None, "Whether quoted cells span lines. Needed only when an error asks."),
]


def reads_text(command: Command) -> Command:
    """Show typer the options that a command's `**reading` stands for."""
    *own, _ = signature(command).parameters.values()
    command.__signature__ = Signature([*own, *_READING_OPTIONS])  # type: ignore[attr-defined]
    del command.__annotations__["reading"]
    command.__annotations__.update({option.name: option.annotation for option in _READING_OPTIONS})
    return command


@contextmanager
def asking(
    db: Path,
    format: Format | None,
    file: Path | None,
    inputs: Iterable[str | Path | None] = (),
    *,
    memory: str | None = None,
    threads: int | None = None,
) -> Iterator[tuple[Corpus, Output]]:
    """Open the corpus, and check where the answer will go before any work is done."""
    with Corpus.open(db, memory=memory, threads=threads) as corpus:
        if file is not None:
            corpus.check_output(file, filter(None, inputs))
        yield corpus, Output.chosen(corpus, format, file)
