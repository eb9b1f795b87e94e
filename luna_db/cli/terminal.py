"""Speak on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from luna_db.display import inert


def say(line: str) -> None:
    sys.stdout.flush()
    print(inert(line), file=sys.stderr)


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
