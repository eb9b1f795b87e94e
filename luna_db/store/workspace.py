"""Replace a database all at once, or not at all.

A writer takes a lock, drafts the new file in a hidden folder beside the old one, and renames it
into place. Whatever a killed writer left behind is cleared by the next one to take the lock.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

from luna_db.errors import LunaError


def user_path(named: str | os.PathLike[str]) -> Path:
    path = Path(os.path.expanduser(named))  # noqa: PTH111 (Path.expanduser raises on a name like ~draft.txt)
    try:
        path.stat()
    except ValueError:
        raise LunaError(f"{os.fspath(named)[:200]!a} cannot be a path. Check it for stray characters.") from None
    except PermissionError:
        raise  # or it would pass for a file that is not there
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise LunaError(f"{path} leads into a loop of symbolic links. Mend the link, or name the file.") from None
    return path


def log_of(path: Path) -> Path:
    """Where DuckDB keeps commits that it has not yet folded into the file."""
    return Path(f"{path.resolve()}.wal")


def _beside(path: Path, suffix: str) -> Path:
    real = path.resolve()
    return real.with_name(f".{real.name}.luna-{suffix}")


@contextmanager
def write_lock(path: Path) -> Iterator[None]:
    import filelock  # readers never need it

    if not path.resolve().parent.is_dir():
        raise LunaError(f"the folder of {path} does not exist. Create it, or choose another path.")
    # A rename needs only the folder's permission, and root needs none, so the file's own mode must be asked.
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise LunaError(f"{path} is read-only, so it was left alone. Make it writable, or work on a copy.")
    lock_file = _beside(path, "lock")
    lock = filelock.FileLock(lock_file, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise LunaError(f"another luna command is writing {path}. Try again when it has finished.") from None
    try:
        shutil.rmtree(_beside(path, "work"), ignore_errors=True)
        yield
    finally:
        with suppress(OSError):  # Windows deletes it on release instead
            lock_file.unlink()
        lock.release()


@contextmanager
def workspace(path: Path) -> Iterator[Path]:
    """Lock `path` against other writers, and give an empty private folder on the same disk."""
    with write_lock(path):
        folder = _beside(path, "work")
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` if all goes well."""
    if path.exists() and not path.is_file():
        raise LunaError(f"{path} is not a regular file. Name a file, or leave the output on stdout.")
    with workspace(path) as folder:
        yield folder / "draft"
        swap(folder / "draft", path)


@contextmanager
def writing(path: Path) -> Iterator[tuple[Any, Path]]:
    """`replacing`, as an open file that is compressed if its name ends in .gz; and a scratch folder."""
    import gzip

    with replacing(path) as draft, gzip.open(draft, "wb", 1) if path.suffix == ".gz" else draft.open("wb") as file:
        yield file, draft.parent


@contextmanager
def flushing(draft: Path) -> Iterator[None]:
    """Send a draft to the disk as it grows, so that the cores do not wait for all of it at the end."""
    done = Event()

    def flush() -> None:
        with suppress(OSError), draft.open("rb+") as file:  # the writer's own sync reports a failure
            while not done.wait(0.3):
                os.fsync(file.fileno())

    (flusher := Thread(target=flush)).start()
    try:
        yield
    finally:
        done.set()
        flusher.join()


def swap(draft: Path, path: Path) -> None:
    """Put a finished, closed draft in place. A link is followed, and the old file's mode is kept."""
    real = path.resolve()
    if real.exists():
        shutil.copymode(real, draft)
    draft.replace(real)
    if os.name == "posix":
        folder = os.open(real.parent, os.O_RDONLY)
        try:
            with suppress(OSError):  # some file systems cannot sync a folder
                os.fsync(folder)
        finally:
            os.close(folder)
