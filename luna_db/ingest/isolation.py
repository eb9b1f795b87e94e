"""Run the readers of documents in another process, under limits on time and memory.

They hand a stranger's bytes to large libraries, some native, which a damaged file can crash, stall or swell.
"""

import faulthandler
import os
import pickle
import pkgutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

from luna_db.errors import LunaError


class Limits(NamedTuple):
    seconds: float
    memory: int

    @classmethod
    def of(cls, size: int) -> Self:
        """What is allowed for a file that unpacks to `size` bytes."""
        return cls(30 + 10 * size / 1e6, min(10**9 + 50 * size, 4 * 10**9))


class Isolation:
    """The process starts when it is first needed, and serves one file after another."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, reader: str, arguments: Sequence[object], what: str, limits: Limits) -> list[Any]:
        """What a generator, named as `module:function`, yields. `what` is the file that it reads."""
        seconds, memory = limits
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((reader, arguments, seconds, memory), process.stdin)
            process.stdin.flush()
            found: list[Any] | str = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            found = _over_the_limits(seconds, memory)
        if isinstance(found, str):
            raise LunaError(f"{what} {found}")
        return found

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:
                self._process = None


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


def _over_the_limits(seconds: float, memory: int) -> str:
    return (
        f"could not be read in {seconds:,.0f} s and {memory / 1e9:.1f} GB, the limits for its size. It is damaged, or "
        "swells when it is opened. Save it again, or in parts."
    )


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not come between the answers
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        reader, arguments, seconds, memory = pickle.load(sys.stdin.buffer)
        with suppress(ImportError, ValueError):  # not every system has this limit
            import resource

            resource.setrlimit(resource.RLIMIT_DATA, (memory, resource.getrlimit(resource.RLIMIT_DATA)[1]))
        faulthandler.dump_traceback_later(seconds, exit=True)
        found: list[Any] | str
        try:
            found = list(pkgutil.resolve_name(reader)(*arguments))
        except LunaError as error:
            found = str(error)
        except MemoryError:
            found = _over_the_limits(seconds, memory)
        except BaseException as error:  # each library has its own, and Rust's panics are no Exception
            system = isinstance(error, ImportError) or getattr(error, "errno", None) not in (None, 22)
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            found = f"cannot be read: {cause}" if system else f"is cut short or damaged ({cause}). Save it again."
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(found, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
