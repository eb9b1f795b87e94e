"""Turn the paths that a user names into files, in a fixed order, and open them as plain bytes."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.store.workspace import user_path

STDIN = "-"

_COMPRESSION: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\(\xb5/\xfd|[P-_]\*M\x18": lambda raw: io.BufferedReader(pa.CompressedInputStream(raw, "zstd")),
}
_COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")


@dataclass
class File:
    """An input that can be read more than once. `name` is what the user called it."""

    path: Path
    name: str
    in_folder: bool = False
    passed_over: str | None = None

    @property
    def suffix(self) -> str:
        """The ending that names the format: `.csv` for `Reviews.CSV.gz`."""
        name = Path(self.name.lower())
        return (name.with_suffix("") if name.suffix in _COMPRESSED_SUFFIXES else name).suffix

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(2048)

    def may_hold(self, needle: bytes) -> bool:
        """False only if a quick look at the raw bytes rules it out."""
        with self.path.open("rb") as raw:
            window = raw.read(1 << 20)
            if _unpacker(window):
                return True
            while needle not in window and (more := raw.read(1 << 20)):
                window = window[-len(needle) :] + more
            return needle in window

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as raw:
            unpack = _unpacker(raw.peek(16))
            if unpack is None:
                yield raw
                return
            try:
                with unpack(raw) as stream:
                    yield stream
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                raise LunaError(
                    f"{self.name} is cut short or damaged ({error}). Download or compress it again."
                ) from error


def _unpacker(start: bytes) -> Any:
    return next((opener for magic, opener in _COMPRESSION.items() if re.match(magic, start)), None)


def files(named: str | os.PathLike[str], database: Path | None, scratch: Path | None) -> Iterator[File]:
    path = user_path(named)
    if named == STDIN:
        yield from _spooled(None, "stdin", scratch)
    elif not os.fspath(named) or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long name)
        shown = os.fspath(named)[:200]
        raise LunaError(f"{shown} does not exist. An input is the name of a file or a folder, not the text itself.")
    elif path.is_dir():
        yield from _walk(path, database, frozenset())
    elif _is_database(path, database):
        raise LunaError(f"{path} is both the database and an input. Name the database first, then the text.")
    elif path.is_file():
        yield File(path, _printable(path))
    else:
        yield from _spooled(path, _printable(path), scratch)


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _is_database(path: Path, database: Path | None) -> bool:
    return database is not None and database.exists() and path.exists() and path.samefile(database)


def _walk(folder: Path, database: Path | None, above: frozenset[Path]) -> Iterator[File]:
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        reason = None
        if re.fullmatch(r"\..*\.luna-(work|lock)", path.name):
            continue
        if path.name.startswith((".", "~$")) or path.name in ("__MACOSX", "Thumbs.db", "desktop.ini"):
            reason = "hidden"
        elif _is_database(path.with_name(path.name.removesuffix(".wal")), database):
            reason = "the database itself"
        elif path.is_dir():
            if path.resolve() not in above:
                yield from _walk(path, database, above)
                continue
            reason = "a link to a folder above it"
        elif path.exists() and not path.is_file():
            reason = "not a regular file"
        yield File(path, _printable(path), in_folder=True, passed_over=reason)


def _spooled(pipe: Path | None, name: str, scratch: Path | None) -> Iterator[File]:
    """Copy a pipe to disk, since choosing how to read it can take more than one pass."""
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))) / "input"
        with copy.open("wb") as target:
            shutil.copyfileobj(stack.enter_context(pipe.open("rb")) if pipe else sys.stdin.buffer, target)
        yield File(copy, name)
