"""Gather the commands, run one, and turn its failure into one line."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from luna_db.cli import analyse, ask, change, demo, generate, measure
from luna_db.cli.terminal import say
from luna_db.errors import LunaError
from luna_db.store.engine import explained
from luna_db.version import VERSION

COMMANDS: dict[str, list[Any]] = {
    "Make a database": [demo.demo, change.build, change.add, change.remove],
    "Ask it": [ask.info, ask.count, ask.next_, ask.top, ask.find, ask.sql],
    "Analyse it": [
        analyse.collocations,
        analyse.keywords,
        analyse.tfidf,
        analyse.search,
        analyse.similar,
        analyse.overlap,
    ],
    "Use it as a language model": [generate.sample, measure.sparsity, measure.score, measure.evaluate, measure.export],
}

app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
for family, commands in COMMANDS.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=family)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"luna-db {VERSION}")
        raise typer.Exit


@app.callback()
def luna(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Turn a text corpus into one DuckDB file of n-gram counts; query it and sample from it.

    Start with: luna demo
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        with explained():
            status = app(list(arguments) or ["--help"], prog_name="luna", standalone_mode=False)
            sys.stdout.flush()
    except LunaError as error:
        say(f"error: {error}")
        return 1
    except typer.TyperException as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        if "unexpected extra argument" in message:
            message += ". Put quotes around text that has spaces."
        context = getattr(error, "ctx", None)
        say(f"error: {' '.join(message.split())} See: {context.command_path if context else 'luna'} --help")
        return 2
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    if status == 130:
        say("error: interrupted.")
    return status or 0
