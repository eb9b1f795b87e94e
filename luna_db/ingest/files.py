"""Turn the paths that a user names into files, in a fixed order, and open them as plain bytes."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from luna_db.errors import LunaError
from luna_db.ingest import compression
from luna_db.store.workspace import user_path

STDIN = "-"
# What must be unpacked whole may swell to this many times its size, or to so many bytes if that is more.
MAX_SWELLING, ALWAYS_ALLOWED = 200, 100_000_000


@dataclass
class Swelling:
    """How many more bytes one input may unpack to, with all the archives inside it."""

    left: int | None = None


@dataclass
class File:
    """An input that can be read more than once. `name` is what the user called it."""

    path: Path
    name: str
    scratch: Path | None = None
    in_folder: bool = False
    passed_over: str | None = None
    # How many archives it lies in.
    depth: int = 0
    swelling: Swelling = field(default_factory=Swelling)

    @property
    def suffix(self) -> str:
        """The ending that names the format: `.csv` for `Reviews.CSV.gz`."""
        return os.path.splitext(without_compression(self.name.lower()))[1]  # noqa: PTH122 (a Path is slow to make)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    def may_hold(self, needle: bytes) -> bool:
        """False only if a quick look at the raw bytes rules it out."""
        with self.path.open("rb") as raw:
            window = raw.read(1 << 20)
            if compression.unpacker(window):
                return True
            while needle not in window and (more := raw.read(1 << 20)):
                window = window[-len(needle) :] + more
            return needle in window

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as raw:
            unpack = compression.unpacker(raw.peek(16))
            if unpack is None:
                yield raw
                return
            try:
                with unpack(raw) as stream:
                    yield stream
            except compression.ERRORS as error:
                if getattr(error, "errno", None):  # the system's failure, not the file's
                    raise
                raise self.damaged(error) from error

    @contextmanager
    def seekable(self) -> Iterator[Path]:
        """The path of its plain bytes, for a reader that must jump about in them."""
        with self.path.open("rb") as raw:
            compressed = compression.unpacker(raw.read(16))
        if not compressed:
            yield self.path
            return
        with self.scratch_folder() as folder:
            with self.open() as stream, (folder / "unpacked").open("wb") as target:
                while piece := stream.read(1 << 20):
                    self.swell(len(piece))
                    target.write(piece)
            yield folder / "unpacked"

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="luna-", dir=self.scratch) as folder:
            yield Path(folder).absolute()

    def swell(self, size: int) -> None:
        """Allow for some bytes that are about to be unpacked."""
        if self.swelling.left is None:
            self.swelling.left = max(MAX_SWELLING * self.path.stat().st_size, ALWAYS_ALLOWED)
        self.swelling.left -= size
        if self.swelling.left < 0:
            raise LunaError(
                f"{self.name} swells to more than {MAX_SWELLING} times its packed size, which is the limit. "
                "If you trust it, unpack it first."
            )

    def damaged(self, cause: object) -> LunaError:
        return LunaError(f"{self.name} is cut short or damaged ({cause}). Download or save it again.")


def without_compression(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(compression.SUFFIXES) else name


def files(
    named: str | os.PathLike[str], database: Path | None, scratch: Path | None, sheet: Path | None = None
) -> Iterator[File]:
    """A folder's files leave out the `database` that is being written, and the `sheet` that describes them."""
    path = user_path(named)
    if named == STDIN:
        yield from _spooled(None, "stdin", scratch)
    elif not os.fspath(named) or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long name)
        shown = os.fspath(named)[:200]
        raise LunaError(f"{shown} does not exist. An input is the name of a file or a folder, not the text itself.")
    elif path.is_dir():
        for found, reason in _walk(path, database, ()):
            reason = reason or ("the metadata" if _is_same(found, sheet) else None)
            yield File(found, _printable(found), scratch, in_folder=True, passed_over=reason)
    elif _is_same(path, database):
        raise LunaError(f"{path} is both the database and an input. Name the database first, then the text.")
    elif path.is_file():
        yield File(path, _printable(path), scratch, passed_over="the metadata" if _is_same(path, sheet) else None)
    else:
        yield from _spooled(path, _printable(path), scratch)


def why_passed_over(name: str, has_sibling: Callable[[str], bool]) -> str | None:
    """What rules out an entry of a folder or an archive, by its name."""
    if name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini"):
        return "hidden"
    page = name.removesuffix("_files")
    if page != name and (has_sibling(f"{page}.html") or has_sibling(f"{page}.htm")):
        return "the scripts and pictures of a saved web page"
    return None


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _is_same(path: Path, other: Path | None) -> bool:
    return other is not None and other.exists() and path.exists() and path.samefile(other)


def _walk(folder: Path, database: Path | None, above: Sequence[Path]) -> Iterator[tuple[Path, str | None]]:
    """Each file, with the reason for passing it over, if there is one."""
    above = [*above, folder.resolve()]
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if re.fullmatch(r"\..*\.luna-(work|lock)", path.name):
            continue
        if reason := why_passed_over(path.name, lambda sibling: (folder / sibling).exists()):
            yield path, reason
        elif _is_same(path.with_name(path.name.removesuffix(".wal")), database):
            yield path, "the database itself"
        elif not path.is_dir():
            yield path, "not a regular file" if path.exists() and not path.is_file() else None
        elif path.resolve() in above:
            yield path, "a link to a folder above it"
        else:
            yield from _walk(path, database, above)


def _spooled(pipe: Path | None, name: str, scratch: Path | None) -> Iterator[File]:
    """Copy a pipe to disk, since choosing how to read it can take more than one pass."""
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))) / "input"
        with copy.open("wb") as target:
            shutil.copyfileobj(stack.enter_context(pipe.open("rb")) if pipe else sys.stdin.buffer, target)
        yield File(copy, name, scratch)
