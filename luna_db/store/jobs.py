"""Run statements side by side, and stop them all at Ctrl-C or the first failure.

A streaming window uses one core, so independent statements overlap. They run on worker threads,
which leaves the main thread free to take a signal and interrupt them.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from luna_db.store.session import Session, Values

T = TypeVar("T")
Job = Callable[[Session], T]
# Called with the step's name, how much of it is done, and how much there is (None if unknown).
Progress = Callable[[str, float, float | None], None]


def query(text: str, values: Values = None) -> Job[Any]:
    return lambda session: session.rows(text, values)


class Jobs:
    def __init__(self, session: Session, progress: Progress | None) -> None:
        self.settings = session.settings
        self.room = session.room
        self.progress: Progress = progress or (lambda step, done, total: None)
        self.threads = session.threads
        self._sessions = [session.sibling() for _ in range(self.threads)]
        self._idle: SimpleQueue[Session] = SimpleQueue()
        for worker in self._sessions:
            self._idle.put(worker)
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

    def in_order(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        """Each job's result, with only a few started ahead, so that memory stays bounded."""
        running: deque[Future[T]] = deque()
        for job in jobs:
            running.append(self.start(job))
            if len(running) > self.threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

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
