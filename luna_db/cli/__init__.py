"""The `luna` command: the only code that prints. Results go to stdout, and all else to stderr.

This module sets up the process, which the library must not do to a user's program.
"""

import gc
import io
import os
import sys
from typing import NoReturn


class _NoPandas:
    """Arrow imports pandas if it can, which costs a quarter of a second. Whoever else asks for it gets it."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            caller = sys._getframe(1)
            while caller.f_code.co_filename.startswith("<frozen importlib") and caller.f_back:
                caller = caller.f_back
            # A compiled module has no frame of its own, so Arrow's import seems to come from whoever called Arrow.
            if "pyspark" not in sys.modules and caller.f_globals.get("__name__", "").startswith(("luna_db", "pyarrow")):
                raise ModuleNotFoundError(name=name)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.meta_path.insert(0, _NoPandas())
    # numpy's idle matrix threads would spin on a core at start-up. This makes them sleep at once, and keeps them all.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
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
