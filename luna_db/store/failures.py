"""Put DuckDB's and the system's failures into plain words.

A cause is told by the error's type first. Its message may echo what the user typed, so that is never searched.
"""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from luna_db.errors import LunaError

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_OF_A_QUERY = duckdb.ProgrammingError | duckdb.DataError
_DAMAGE = re.compile("Corrupt database file|Could not read enough bytes")
_RESTORE = "Restore it from a copy, or build it again under another name."


def _gist(error: Exception) -> str:
    """DuckDB's message on one line, without its echo of the query."""
    return " ".join(re.split(r"\n+LINE \d+:|\n+Stack Trace", str(error))[0].split())


def _own_words(error: Exception) -> str:
    """What DuckDB says of a file, without the file's name."""
    return "" if isinstance(error, _OF_A_QUERY | OSError) else re.sub(r'"[^"]*"', "", _gist(error))


def _is_full_disk(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    return any(sign in _own_words(error) for sign in (*map(os.strerror, _NO_ROOM), "max_temp_directory"))


def explain(error: Exception) -> LunaError:
    if _is_full_disk(error):
        return LunaError("the disk is full. Free some space and try again; nothing was changed.")
    if isinstance(error, duckdb.OutOfMemoryException | MemoryError) or "could not allocate" in _own_words(error):
        return LunaError("out of memory. Allow more with --memory, or use fewer --threads; nothing was changed.")
    if _DAMAGE.search(_own_words(error)):
        return LunaError(f"the database is damaged. {_RESTORE}")
    if isinstance(error, OSError) and error.filename:
        return LunaError(f"cannot use {error.filename}: {error.strerror}. Check the path and its permissions.")
    return LunaError(_gist(error).removeprefix("Invalid Input Error: "))


def why_not_open(path: Path, error: duckdb.Error) -> LunaError:
    return LunaError(f"{path} {_fault(path, error)}")


def _fault(path: Path, error: duckdb.Error) -> str:
    said = _own_words(error)
    if "lock on file" in said or "used by another process" in said:
        holder = re.search(r"\(PID (\d+)\)", said)
        return f"is locked by another program{f' (process {holder[1]})' if holder else ''}. Close it and try again."
    if not os.access(path, os.R_OK) or any(os.strerror(number) in said for number in (errno.EACCES, errno.EROFS)):
        return "cannot be opened: permission denied. Check the owner and mode of the file, its log and its folder."
    if "replaying WAL" in _gist(error):
        return (
            f"has a log beside it, {path.resolve().name}.wal, that does not fit it: it may be left from another "
            "database of that name. Move the log elsewhere, and try again."
        )
    if "not a valid DuckDB database" in said:
        return "is not a luna database. Check the order of the arguments, or make one with: luna build DB INPUT"
    if "version" in said and "newer" in said:
        return "was written by a newer DuckDB. Upgrade with: pip install --upgrade duckdb"
    if _DAMAGE.search(said):
        return f"is damaged ({_gist(error)}). {_RESTORE}"
    return f"cannot be opened: {_gist(error)}"


@contextmanager
def explained() -> Iterator[None]:
    """Raise DuckDB's and the system's failures as `LunaError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except (duckdb.Error, OSError, MemoryError) as error:
        raise explain(error) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB reports a Ctrl-C that it saw first
            raise KeyboardInterrupt from error
        raise
