"""Gather the commands, run one, and turn its failure into one line."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from luna_db.cli.terminal import say
from luna_db.errors import LunaError
from luna_db.store.failures import explained
from luna_db.version import VERSION

# Each family's commands, and the modules that hold them.
COMMANDS = {
    "Make a database": {"demo": "demo", **dict.fromkeys(["build", "add", "remove", "upgrade"], "change")},
    "Ask it": dict.fromkeys(["info", "count", "next", "top", "sql"], "ask"),
    "Search it": dict.fromkeys(["find", "near", "dispersion"], "query"),
    "Analyse it": dict.fromkeys(["collocations", "keywords", "tfidf", "search", "similar"], "analyse"),
    "Audit it": dict.fromkeys(["overlap", "duplicates", "clean"], "audit"),
    "Use it as a language model": {
        "sample": "generate",
        **dict.fromkeys(["sparsity", "score", "evaluate", "export"], "measure"),
    },
    "Learn from it": dict.fromkeys(["train", "models", "classify"], "train"),
    "Look at it": {"serve": "serve", **dict.fromkeys(["plot", "report"], "draw")},
}


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that is given twice, where typer would keep the last in silence."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False) or ctx.resilient_parsing):
                advice = " Join the conditions with AND or OR." * (option.name == "where")
                ctx.fail(f"{option.opts[0]} can be given only once.{advice}")
        return super().parse_args(ctx, args)


def make_app(wanted: str = "") -> typer.Typer:
    """If `wanted` is a command, the others are left out: setting each one up takes milliseconds."""
    app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
    app.callback()(luna)
    every = [(family, *command) for family, commands in COMMANDS.items() for command in commands.items()]
    for family, name, module in [command for command in every if command[1] == wanted] or every:
        function = getattr(import_module(f"luna_db.cli.{module}"), "next_" if name == "next" else name)
        app.command(name, cls=_Command, rich_help_panel=family)(function)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"luna-db {VERSION}")
        raise typer.Exit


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
            app = make_app(*arguments[:1])
            status = app(list(arguments) or ["--help"], prog_name="luna", standalone_mode=False)
            sys.stdout.flush()
    except LunaError as error:
        say(f"error: {error}")
        return 1
    except typer.TyperException as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        if "unexpected extra argument" in message:
            message += ". Put quotes around text that has spaces, and repeat an option for each of its values."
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
