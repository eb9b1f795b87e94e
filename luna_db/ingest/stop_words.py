"""Read a list of stop words: a word a line, or several with spaces or commas between them."""

import os
import re
from pathlib import Path

from luna_db.errors import LunaError
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader


def read_stop_words(path: str | os.PathLike[str], scratch: Path) -> list[str]:
    try:
        tables = list(Reader(path, None, ReadOptions(a_list=True, input_format="text")).tables(scratch))
    except LunaError as error:
        cause = re.split(r" (?:Use|Give|Name) .*--encoding", str(error))[0]
        raise LunaError(f"--stop-words takes a UTF-8 file with a word on each line: {cause}") from error
    lines = [line for table in tables for line in table["text"].to_pylist() if not line.startswith("# ")]
    # Commas between entries, and quotes around them, are not themselves entries.
    entries = (entry for line in lines for entry in (re.split(r"[,;\s]+", line) if len(line) > 1 else [line]))
    return [re.sub(r"""^\[?(["'])(.+)\1\]?$""", r"\2", entry) for entry in entries if entry]
