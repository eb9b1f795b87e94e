"""Check what the explorer is asked to serve, and start it."""

import math
from collections.abc import Callable
from os import PathLike

from luna_db.corpus import Corpus
from luna_db.errors import LunaError, require_count, require_text
from luna_db.extras import require_extra
from luna_db.store.engine import parse_size

HOST, PORT, SECONDS, MEMORY = "127.0.0.1", 8642, 30.0, "1GB"


def launch(
    path: str | PathLike[str],
    ready: Callable[[str], None],
    *,
    host: str = HOST,
    port: int | None = None,
    seconds: float = SECONDS,
    memory: str = MEMORY,
    threads: int | None = None,
) -> None:
    """Runs until it is interrupted. `ready` is given the address."""
    if port is not None:
        require_count("--port", port, 0, 65535)
    if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
        raise LunaError(f"--seconds cannot be {seconds!r}. Give a number above 0.")
    with Corpus.open(path, memory=memory, threads=threads) as corpus:
        assert corpus.path
    require_extra("full", "serve", "starlette", "uvicorn", "jinja2")
    from luna_db.web import server
    from luna_db.web.workers import Limits

    listener = server.listening(require_text(host), [PORT, 0] if port is None else [port])
    server.serve(corpus.path, listener, host, Limits(seconds, int(parse_size(memory)), threads), ready)
