"""The command that opens the explorer."""

import os
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

from typer import Option

from luna_db.cli import options as shared
from luna_db.cli.terminal import say
from luna_db.web.launch import HOST, MEMORY, PORT, SECONDS, launch


def serve(
    db: shared.Db,
    port: Annotated[
        int | None, Option(help=f"0 picks a free one. Default: {PORT}, or a free one if that is taken.")
    ] = None,
    host: Annotated[
        str, Option(help="Where to listen. 0.0.0.0 lets in anyone on your network who has the address.")
    ] = HOST,
    open: Annotated[bool, Option(help="Whether to open it in your browser. It does by default.")] = True,
    seconds: Annotated[float, Option(help="The longest that one question may take.")] = SECONDS,
    memory: Annotated[str, Option(help="Memory for each of the four questions that can run at once.")] = MEMORY,
    threads: shared.Threads = None,
) -> None:
    """Explore a database in your browser.

    Example: luna serve stories.duckdb
    """

    def ready(address: str) -> None:
        print(address, flush=True)
        say("Whoever has that address and can reach it can read the corpus. Stop with Ctrl-C.")
        # With no display, the choice would be a browser in this terminal.
        if open and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()):
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with suppress(KeyboardInterrupt):
        launch(db, ready, host=host, port=port, seconds=seconds, memory=memory, threads=threads)
