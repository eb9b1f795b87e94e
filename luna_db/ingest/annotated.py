"""What the readers of annotated text share: sentences come one at a time, and leave as blocks with list columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.ingest import documents
from luna_db.ingest.columns import OUR_NAMES, distinct_names
from luna_db.ingest.documents import Block, Origin
from luna_db.ingest.text import Text

TOKENS = "tokens"
_MOST_COLUMNS = 200


@dataclass
class Sentence:
    # A row for each token: the word, then its attributes.
    rows: list[list[str]] = field(default_factory=list)
    text: str = ""
    about: dict[str, str] = field(default_factory=dict)


def column_name(key: str) -> str:
    return re.sub(r"\W+", "_", key).strip("_").lower()


def numbered_lines(text: Text) -> Iterator[tuple[int, str]]:
    """Files that were joined end to end may each have kept a BOM."""
    return enumerate((line.lstrip("\ufeff") for line in chain.from_iterable(text.lines())), 1)


def blocks(text: Text, kind: str, attributes: Sequence[str], sentences: Iterable[Sentence]) -> Iterator[Block]:
    account = text.account
    account.read_as, account.attributes = f"{kind}, a document a sentence", list(attributes)
    listed, keys = [text.options.tokens or TOKENS, *attributes], dict[str, None]()
    for some in _batches(sentences):
        keys |= dict.fromkeys(chain.from_iterable(one.about for one in some))
        if len(keys) > _MOST_COLUMNS:
            raise LunaError(
                f"{account.name} has more than {_MOST_COLUMNS} kinds of metadata. Remove those that are notes."
            )
        offsets = np.cumsum([0, *(len(one.rows) for one in some)], dtype=np.int32)
        cells = zip(*chain.from_iterable(one.rows for one in some), strict=True)
        columns = {}
        for key, name in zip(
            keys, distinct_names(enumerate(keys), account.renamed, [*OUR_NAMES, *listed]), strict=True
        ):
            columns[name] = pa.array([one.about.get(key) or None for one in some], pa.string())
        lists = (pa.ListArray.from_arrays(offsets, pa.array(values, pa.string())) for values in cells)
        untyped = dict.fromkeys(columns, Origin.PERSON)
        yield Block([one.text for one in some], None, columns | dict(zip(listed, lists, strict=True)), untyped)


def _batches(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    some, size = [], 0
    for sentence in sentences:
        some.append(sentence)
        if (size := size + 4 * len(sentence.text)) >= documents.BLOCK_CHARACTERS:
            yield some
            some, size = [], 0
    yield from [some] if some else []
