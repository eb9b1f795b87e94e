"""Run a build's statements side by side, and stop them all at Ctrl-C or the first failure.

A streaming window uses one core, so independent statements overlap. They run on worker threads,
which leaves the main thread free to take a signal and interrupt them.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from duckdb import DuckDBPyConnection

from luna_db.settings import Settings
from luna_db.store.engine import CATALOG
from luna_db.store.session import Session, Values

T = TypeVar("T")
Job = Callable[[Session], T]
# Called with the step's name, how much of it is done, and how much there is (None if unknown).
Progress = Callable[[str, float, float | None], None]


def query(text: str, values: Values = None) -> Job[Any]:
    return lambda session: session.rows(text, values)


class Jobs:
    def __init__(
        self,
        connection: DuckDBPyConnection,
        settings: Settings,
        progress: Progress | None,
        catalog: str = CATALOG,
    ) -> None:
        self.settings = settings
        self.progress: Progress = progress or (lambda step, done, total: None)
        self.threads: int = connection.execute("SELECT current_setting('threads')").fetchall()[0][0]
        self._sessions = [Session(connection.cursor(), settings) for _ in range(self.threads)]
        self._idle: SimpleQueue[Session] = SimpleQueue()
        for session in self._sessions:
            session.run(f"USE {catalog}; SET enable_progress_bar = false")
            self._idle.put(session)
        self._pool = ThreadPoolExecutor(self.threads)
        self._futures: list[Future[Any]] = []

    def start(self, job: Job[T]) -> Future[T]:
        def work() -> T:
            session = self._idle.get()
            try:
                return job(session)
            finally:
                self._idle.put(session)

        self._futures = [future for future in self._futures if not future.done()]
        self._futures.append(self._pool.submit(work))
        return self._futures[-1]

    def finish(self, step: str, futures: list[Future[T]]) -> list[T]:
        pending = set(futures)
        while pending:
            self.progress(step, len(futures) - len(pending), len(futures) if len(futures) > 1 else None)
            done, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]

    def each(self, step: str, jobs: Iterable[Job[T]]) -> list[T]:
        return self.finish(step, [self.start(job) for job in jobs])

    def run(self, step: str, text: str, values: Values = None) -> list[tuple[Any, ...]]:
        rows: list[tuple[Any, ...]] = self.each(step, [query(text, values)])[0]
        return rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        # A job may be between two statements when it is interrupted, so keep at it.
        while running := [future for future in self._futures if not future.done()]:
            for session in self._sessions:
                session.connection.interrupt()
            wait(running, timeout=0.02)
        self._pool.shutdown()
        for session in self._sessions:
            session.connection.close()
