"""Time rivals fairly: one warm-up each, then in turn, and quote medians."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

LUNA = [sys.executable, "-m", "luna_db"]


@dataclass
class Timing:
    seconds: list[float]
    peak_bytes: int

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def process(*command: object, stdin: Path | None = None, stdout: Path | None = None) -> int:
    """Run a program to its end, and return its peak resident memory in bytes."""
    with ExitStack() as files:
        child = subprocess.Popen(
            list(map(str, command)),
            stdin=files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL,
            stdout=files.enter_context(stdout.open("wb")) if stdout else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        complaints = files.enter_context(child.stderr).read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
    if status:
        sys.exit(f"{command} failed:\n{complaints.decode(errors='replace')[-2000:]}")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def race(rivals: dict[str, Callable[[], int | None]], rounds: int, *, warm_up: bool = True) -> dict[str, Timing]:
    """Each rival may return its peak memory. For long ones, a median of three discards a cold start anyway."""
    timings = {name: Timing([], 0) for name in rivals}
    for lap in range(not warm_up, rounds + 1):
        for name, rival in rivals.items():
            os.sync()  # or one rival waits for the disk to take what the other wrote
            started = time.perf_counter()
            peak = rival()
            if lap:
                timings[name].seconds.append(time.perf_counter() - started)
                timings[name].peak_bytes = max(timings[name].peak_bytes, peak or 0)
    for name, timing in timings.items():
        peak = f"  peak {timing.peak_bytes / 1e9:.2f} GB" if timing.peak_bytes else ""
        spread = f"{min(timing.seconds):.4g} to {max(timing.seconds):.4g}"
        print(f"  {name:<36} {timing.median:>9.4g} s  ({spread}){peak}", flush=True)
    return timings


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on PATH. Build KenLM, and add its bin folder.")
