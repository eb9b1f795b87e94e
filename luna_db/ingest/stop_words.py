"""Read stop words: a language's published list, or a file with a word a line, or several between spaces or commas."""

import os
import re
from pathlib import Path

from luna_db.errors import LunaError
from luna_db.extras import require_extra
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader
from luna_db.store.session import Session


def read_stop_words(named: str | os.PathLike[str], session: Session, scratch: Path) -> list[str]:
    """A file comes before a language of the same name."""
    if isinstance(named, str) and re.fullmatch(r"[A-Za-z]{2}", named) and not Path(named).is_file():
        return _published(named.lower(), session)
    try:
        tables = list(Reader(named, None, ReadOptions(a_list=True, input_format="text")).tables(scratch))
    except LunaError as error:
        cause = re.split(r" (?:Use|Give|Name) .*--encoding| An input is", str(error))[0]
        raise LunaError(
            f"--stop-words takes a language's code, such as en, or a UTF-8 file with a word on each line: {cause}"
        ) from error
    # Snowball's lists have comments after a bar.
    lines = [re.split(r"\||(?:^|\s)# ", line)[0].strip() for table in tables for line in table["text"].to_pylist()]
    # Commas between entries, and quotes around them, are not themselves entries.
    entries = (entry for line in lines for entry in (re.split(r"[,;\s]+", line) if len(line) > 1 else [line]))
    return [re.sub(r"""^\[?(["'])(.+)\1\]?$""", r"\2", entry) for entry in entries if entry]


def _published(code: str, session: Session) -> list[str]:
    require_extra("full", f"--stop-words {code}", "stopwordsiso")
    import stopwordsiso

    if not stopwordsiso.has_lang(code):
        raise LunaError(
            f"--stop-words {code} is neither a file nor a language with a list. "
            f"Those are: {', '.join(sorted(stopwordsiso.langs()))}."
        )
    # An entry of several tokens would stop each of them on its own.
    single = "SELECT entry FROM unnest(?::VARCHAR[]) AS listed(entry) WHERE len(tokenize(entry)) = 1"
    return [entry for (entry,) in session.rows(single, [sorted(stopwordsiso.stopwords(code))])]
