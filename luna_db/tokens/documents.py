"""The tokens of some documents: as the corpus's tokeniser cuts their text, or as a list column gives them."""

import pyarrow as pa
import pyarrow.compute as pc

from luna_db.ingest.annotated import TOKENS
from luna_db.settings import Settings
from luna_db.store.session import Session
from luna_db.tokens import encoding
from luna_db.tokens.encoding import Encoded
from luna_db.tokens.tokenizer import tokenizer_of

_LISTS = pa.list_(pa.string())


def counted(table: pa.Table, settings: Settings, *more: str) -> pa.Table:
    """Just the columns that `encode_documents` reads. Where a row has no list, its text is cut at whitespace."""
    chosen = table.select([*more, "text"])
    if settings.tokens is None:
        return chosen
    lists = {
        name.lower(): name for name in table.column_names if table[name].type in (_LISTS, pa.large_list(pa.string()))
    }
    name = lists.get(settings.tokens) or lists.get(TOKENS)
    given = table[name].cast(_LISTS) if name else pa.nulls(len(table), _LISTS)
    return chosen.append_column(
        TOKENS, pc.coalesce(given, pc.utf8_split_whitespace(table["text"])) if given.null_count else given
    )


def encode_documents(session: Session, documents: pa.Table) -> Encoded:
    if session.settings.tokens is None:
        return tokenizer_of(session).encode(documents["text"].combine_chunks())
    return encoding.given(session, documents[TOKENS].combine_chunks())
