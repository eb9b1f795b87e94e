"""Read a zip or tar archive as a folder.

Each member is copied to a scratch file of our own naming, so no name in the archive is ever used as a path.
"""

import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from luna_db.errors import LunaError
from luna_db.ingest import compression
from luna_db.ingest.files import File, why_passed_over

MAX_DEPTH = 3
_DAMAGE = (*compression.ERRORS, zipfile.BadZipFile, tarfile.TarError, ValueError, OverflowError, NotImplementedError)


@dataclass(frozen=True)
class _Member:
    parts: tuple[str, ...]
    # None for a link or a device.
    open: Callable[[], IO[bytes] | None] | None


def members(archive: File, kind: str) -> Iterator[File]:
    """Each can be read until the next is asked for."""
    if archive.depth == MAX_DEPTH:
        raise LunaError(f"{archive.name} lies {MAX_DEPTH} archives deep, which is the limit. Unpack them first.")
    with (_zip if kind == "zip" else _tar)(archive) as found, archive.scratch_folder() as folder:
        paths = {member.parts for member in found}
        for member in sorted(found, key=lambda member: member.parts):
            name = "/".join([archive.name, *member.parts]).encode(errors="backslashreplace").decode()
            file = replace(archive, path=folder / "member", name=name, in_folder=True, depth=archive.depth + 1)
            reasons = (
                why_passed_over(part, lambda sibling, above=member.parts[:at]: (*above, sibling) in paths)  # type: ignore[misc]
                for at, part in enumerate(member.parts)
            )
            file.passed_over = next(filter(None, reasons), None if member.open else "not a regular file")
            if member.open and not file.passed_over:
                with _intact(archive), member.open() as source, file.path.open("wb") as target:  # type: ignore[union-attr]
                    shutil.copyfileobj(source, target)
            yield file


@contextmanager
def _intact(archive: File) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):  # the system's failure, not the archive's
            raise
        raise archive.damaged(error) from error


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in PurePosixPath(name.replace("\\", "/")).parts if part not in ("/", ".."))


@contextmanager
def opened_zip(file: File) -> Iterator[zipfile.ZipFile]:
    """An archive, a workbook or a document, whose listing is whole and whose members can be unpacked safely."""
    with file.seekable() as path:
        with _intact(file):
            archive = zipfile.ZipFile(path)
        with archive:
            entries = archive.infolist()
            if _declared_entries(path) not in (len(entries) % 2**16, 2**16 - 1):
                raise file.damaged("its list of files is incomplete")
            if any(entry.flag_bits & 1 for entry in entries):
                raise LunaError(f"{file.name} is locked with a password. Unpack it, and give the folder.")
            # zipfile unpacks the rarer methods with no bound on memory.
            if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise LunaError(
                    f"{file.name} is packed by a method other than deflate. Unpack it, and give the folder."
                )
            yield archive


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(entry.file_size for entry in archive.infolist())


def _declared_entries(path: Path) -> int:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**17, 0))
        return int.from_bytes(file.read().rpartition(b"PK\x05\x06")[2][6:8], "little")


@contextmanager
def _zip(file: File) -> Iterator[list[_Member]]:
    with opened_zip(file) as archive:
        file.swell(unpacked_size(archive))
        yield [
            _Member(_parts(one.filename), None if stat.S_ISLNK(one.external_attr >> 16) else partial(archive.open, one))
            for one in archive.infolist()
            if one.file_size or not one.filename.endswith(("/", "\\"))
        ]


@contextmanager
def _tar(file: File) -> Iterator[list[_Member]]:
    with file.seekable() as path, path.open("rb") as raw:
        with _intact(file):
            archive = tarfile.TarFile(fileobj=raw)
            entries = archive.getmembers()
        # tarfile takes a bad header, or none, for the end. The true end is a stretch of zeros.
        raw.seek(archive.offset)
        if raw.read(512) != bytes(512) or any(rest.strip(b"\0") for rest in iter(partial(raw.read, 1 << 20), b"")):
            raise file.damaged("its list of files breaks off")
        file.swell(sum(entry.size for entry in entries if entry.issparse()))
        yield [
            _Member(_parts(entry.name), partial(archive.extractfile, entry) if entry.isreg() else None)
            for entry in entries
            if not entry.isdir()
        ]
