"""Answer each request in one of a few processes, which is killed if it passes a limit.

A thread could not be stopped, and one wild query could take the whole server's memory.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from luna_db.web.rendering import Reply, failure

_WORKERS = 4
# A worker keeps a little of each request, so it is replaced after so many.
_REQUESTS = 5_000
_KEPT_BYTES = 50_000_000
# What Python, its libraries and perhaps torch take beside a worker's --memory.
_OVERHEAD_BYTES = 700_000_000


@dataclass(frozen=True)
class Limits:
    """For each request."""

    seconds: float
    memory_bytes: int
    threads: int | None


class _Stopped(Exception):
    pass


@dataclass
class _Worker:
    process: asyncio.subprocess.Process
    requests: int = 0

    async def exchange(self, page: str, query: str) -> Reply:
        assert self.process.stdin and self.process.stdout
        self.requests += 1
        self.process.stdin.write(json.dumps([page, query]).encode() + b"\n")
        status, headers, size = json.loads(await self.process.stdout.readline())
        return Reply(status, headers, await self.process.stdout.readexactly(size))

    def resident(self) -> int:
        try:
            return int(Path(f"/proc/{self.process.pid}/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        except OSError:  # only Linux says
            return 0

    async def kill(self) -> None:
        with suppress(ProcessLookupError):
            self.process.kill()
        await self.process.communicate()


class Workers:
    def __init__(self, path: Path, limits: Limits) -> None:
        self._path, self._limits = path, limits
        # The one that answered last is asked next, since it has the most in memory.
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()
        self._alive: dict[int, _Worker] = {}
        self._starting: set[asyncio.Task[None]] = set()
        self._kept: OrderedDict[object, Reply] = OrderedDict()
        self._scratch = ""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with tempfile.TemporaryDirectory(prefix="luna-") as self._scratch:
            try:
                await asyncio.gather(*(self._start() for _ in range(_WORKERS)))
                yield
            finally:
                for task in self._starting:
                    task.cancel()
                await asyncio.gather(*self._starting, return_exceptions=True)
                await asyncio.gather(*(worker.kill() for worker in self._alive.values()), return_exceptions=True)

    async def _start(self, instead_of: _Worker | None = None) -> None:
        if instead_of:
            await self._alive.pop(instead_of.process.pid).kill()
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "luna_db.web.worker", self._path),
            json.dumps({"memory": f"{self._limits.memory_bytes}B", "threads": self._limits.threads}),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ
            | {"TMPDIR": self._scratch, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_THREAD_TIMEOUT": "4"},
            start_new_session=True,  # Ctrl-C is for the server, which then ends them
        )
        self._alive[process.pid] = worker = _Worker(process)
        assert process.stdout
        await process.stdout.readline()  # it has warmed up
        self._idle.put_nowait(worker)

    def _replace(self, worker: _Worker) -> None:
        self._starting.add(task := asyncio.create_task(self._start(worker)))
        task.add_done_callback(self._starting.discard)

    async def reply(self, page: str, query: str) -> Reply:
        key = self._version(), page, query
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        try:
            reply = await self._fresh(page, query)
        except _Stopped as stop:
            return failure(503, str(stop), query)
        if reply.status == 200 and page != "sql" and self._version() == key[0]:
            self._kept[key] = reply
            while sum(len(kept.body) + 10_000 for kept in self._kept.values()) > _KEPT_BYTES:
                self._kept.popitem(last=False)
        return reply

    def _version(self) -> object:
        with suppress(OSError):
            status = self._path.stat()
            return status.st_ino, status.st_mtime_ns
        return None

    async def _fresh(self, page: str, query: str) -> Reply:
        try:
            async with asyncio.timeout(self._limits.seconds):
                worker = await self._idle.get()
        except TimeoutError:
            raise _Stopped("The explorer is busy with other questions. Reload the page in a moment.") from None
        asking, fit = asyncio.create_task(worker.exchange(page, query)), False
        try:
            await self._watch(worker, asking)
            reply, fit = asking.result(), worker.requests < _REQUESTS
        except (ValueError, EOFError, OSError):
            raise _Stopped("That question made its process fail. Ask a smaller one, or reload the page.") from None
        finally:
            asking.cancel()
            (self._idle.put_nowait if fit else self._replace)(worker)
        return reply

    async def _watch(self, worker: _Worker, asking: asyncio.Task[Reply]) -> None:
        limits, started = self._limits, time.monotonic()
        while not (await asyncio.wait([asking], timeout=0.05))[0]:
            if time.monotonic() - started > limits.seconds:
                raise _Stopped(
                    f"That took more than {limits.seconds:g} seconds, and was stopped. Narrow it, run it with the luna "
                    "command, or start luna serve with more --seconds."
                )
            if worker.resident() > limits.memory_bytes + _OVERHEAD_BYTES:
                raise _Stopped(
                    "That needed too much memory, and was stopped. Narrow it, or start luna serve with more --memory."
                )
