"""The `luna` command: the only code that prints. Results go to stdout, and all else to stderr.

This module sets up the process, which the library must not do to a user's program.
"""

import gc
import io
import os
import sys
from typing import NoReturn


class _NoPandas:
    """Arrow imports pandas if it can, which costs a quarter of a second. Only Spark uses it."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not any(argument.startswith("--spark") for argument in sys.argv):
        sys.meta_path.insert(0, _NoPandas())
    # numpy's matrix threads would spin on a core at start-up, and nothing here multiplies matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and readers make millions of small objects and no cycles, so looking often is wasted time.
    gc.set_threshold(1_000_000)
    try:
        from luna_db.cli.app import run
        from luna_db.cli.interrupts import watch_for_interrupts

        watch_for_interrupts()
    except KeyboardInterrupt:
        sys.exit(130)
    status = run(sys.argv[1:])
    gc.freeze()  # spares the interpreter a last collection
    sys.exit(status)
