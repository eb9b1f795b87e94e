"""Make users' text inert and visible in a terminal, and speak on stderr."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SYMBOLS = {"\n": "↵", "\t": "⇥"}
_JOINERS = "\u200c\u200d"


def inert(text: str) -> str:
    """Spell out control codes, direction marks and odd spaces, so that none can act or hide."""
    if text.isprintable():
        return text
    # Inside a word or an emoji, a joiner is part of the spelling.
    spared = _JOINERS if text.strip(_JOINERS) else ""
    return "".join(
        letter if letter.isprintable() or letter in spared else _SYMBOLS.get(letter) or ascii(letter)[1:-1]
        for letter in text
    )


def visible(text: str) -> str:
    """`inert`, with spaces at either end shown too."""
    if text[:1] == " " or text[-1:] == " ":
        text = re.sub(r"^ +|(?<! ) +\Z", lambda spaces: "␣" * len(spaces[0]), text)
    return inert(text)


def say(line: str) -> None:
    sys.stdout.flush()
    print(inert(line), file=sys.stderr)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress() -> Iterator[Callable[[str, float, float | None], None] | None]:
    """A callback that draws a progress line, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        "{task.description:<24}",
        BarColumn(),
        "{task.fields[note]}",
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        display.add_task("Starting", total=None, note="")
        task = display.tasks[0]

        def report(step: str, done: float, total: float | None) -> None:
            task.description, task.completed, task.total = step, done, total
            task.fields["note"] = f"{done:,.0f}" if done and not total else ""

        yield report
