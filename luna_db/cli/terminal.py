"""Speak on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from luna_db.display import inert

_LOG_SECONDS = 15


def say(line: str) -> None:
    sys.stdout.flush()
    print(inert(line), file=sys.stderr)


@contextmanager
def progress(*, logged: bool = False) -> Iterator[Callable[[str, float, float | None], None] | None]:
    """A callback that draws a progress line on a terminal. Elsewhere, a job that is `logged` prints one at times."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(step: str, *_: float | None) -> None:
            nonlocal last
            if time.monotonic() > last + _LOG_SECONDS:
                say(step)
                last = time.monotonic()

        yield log if logged else None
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
