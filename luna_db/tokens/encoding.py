"""Turn a batch of normalised texts into token numbers, fast.

The tokeniser is the SQL macro `_luna_split`. Running it over every word is slow, so Arrow first cuts
the text where every unit agrees (at ASCII whitespace, or between characters), and the macro sees
each distinct piece once.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from luna_db.rule import BYTES, SPACE
from luna_db.store.session import Session

PART_BYTES = 8_000_000


@dataclass
class Encoded:
    """Text `i` is `codes[offsets[i]:offsets[i + 1]]`; a code is an index into `tokens`, which may hold unused ones."""

    tokens: pa.Array
    codes: NDArray[Any]
    offsets: NDArray[Any]

    @property
    def lengths(self) -> NDArray[Any]:
        return np.diff(self.offsets).astype(np.int64)

    def through(self, finer: "Encoded") -> "Encoded":
        """Cut again, given how each of these tokens is cut."""
        lists = pa.ListArray.from_arrays(finer.offsets.astype(np.int32), finer.codes).take(self.codes)
        return Encoded(finer.tokens, lists.values.to_numpy(), lists.offsets.to_numpy()[self.offsets])


def by_pattern(
    session: Session, texts: pa.Array, encode: Callable[[Session, pa.Array], Encoded] | None = None
) -> Encoded:
    """Tokenising takes some twenty times the size of the text, so a long one goes in parts."""
    encode, size = encode or _encode, min(PART_BYTES, session.room // 50)
    if texts.nbytes <= 2 * size:
        return encode(session, texts)
    whole, edges = utf8(texts), _offsets(pc.binary_length(texts))
    may_cut = re.compile(rb"[ \t\n]" if session.settings.rule.spaced else rb"[^\x80-\xbf]")
    cuts = [found.start() for at in range(size, len(whole), size) if (found := may_cut.search(whole, at))]
    starts = np.union1d(edges, np.array(cuts, np.int64))
    cut = pa.StringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts.astype(np.int32)), whole)
    bounds = sorted({0, *starts.searchsorted(cuts).tolist()})
    parts = joined([_narrowed(encode(session, cut[low:high])) for low, high in pairwise([*bounds, len(cut)])])
    return replace(parts, offsets=parts.offsets[starts.searchsorted(edges)])


def _narrowed(encoded: Encoded) -> Encoded:
    return replace(encoded, codes=encoded.codes.astype(np.min_scalar_type(len(encoded.tokens))))


def joined(parts: list[Encoded]) -> Encoded:
    tokens = pa.concat_arrays([part.tokens for part in parts]).dictionary_encode()
    renumbered = tokens.indices.to_numpy().astype(np.min_scalar_type(len(tokens.dictionary)))
    offsets = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]).cumsum()
    codes, done = np.empty(offsets[-1], renumbered.dtype), 0
    for part in parts:
        codes[done : done + len(part.codes)] = renumbered.take(part.codes)
        renumbered, done = renumbered[len(part.tokens) :], done + len(part.codes)
    return Encoded(tokens.dictionary, codes, offsets)


def _encode(session: Session, texts: pa.Array) -> Encoded:
    if session.settings.rule.in_bytes:
        return _bytes(session, texts)
    pieces = at_spaces(texts) if session.settings.rule.spaced else _characters(texts)
    split = _apply(session, "_luna_split(_luna_plain(item, false))", pieces.tokens)
    one_each = pc.all(pc.equal(split.value_lengths(), 1), min_count=0).as_py()
    if one_each and split.flatten().equals(pieces.tokens):
        return pieces
    tokens = split.flatten().dictionary_encode()
    if one_each:
        return Encoded(tokens.dictionary, tokens.indices.to_numpy().take(pieces.codes), pieces.offsets)
    return pieces.through(Encoded(tokens.dictionary, tokens.indices.to_numpy(), split.offsets.to_numpy()))


def given(session: Session, lists: pa.Array) -> Encoded:
    """Tokens that are cut already. One that is only whitespace is none."""
    pieces = lists.flatten().fill_null("").dictionary_encode()
    plain = f"if(regexp_full_match(item, '[{SPACE}]*'), [], [_luna_plain(_luna_normalize(item), false)])"
    split = _apply(session, plain, pieces.dictionary)
    tokens = split.flatten().dictionary_encode()
    return Encoded(pieces.dictionary, pieces.indices.to_numpy(), _offsets(pc.list_value_length(lists))).through(
        Encoded(tokens.dictionary, tokens.indices.to_numpy(), split.offsets.to_numpy())
    )


def _apply(session: Session, expression: str, items: pa.Array) -> pa.Array:
    result = session.arrow(f"SELECT {expression} FROM _luna_items", _luna_items=pa.table({"item": items}))
    return result.column(0).combine_chunks()


def at_spaces(texts: pa.Array) -> Encoded:
    split = pc.ascii_split_whitespace(texts)
    pieces = split.values.dictionary_encode()
    return Encoded(pieces.dictionary, pieces.indices.to_numpy(), split.offsets.to_numpy())


def _characters(texts: pa.Array) -> Encoded:
    points = np.frombuffer(str(utf8(texts), "utf-8").encode("utf-32-le"), "<u4")
    pieces = pa.array(points).dictionary_encode()
    characters = pa.array(map(chr, pieces.dictionary.to_pylist()), pa.string())
    return Encoded(characters, pieces.indices.to_numpy(), _offsets(pc.utf8_length(texts)))


def _bytes(session: Session, texts: pa.Array) -> Encoded:
    if session.settings.lowercase:
        texts = _apply(session, "_luna_plain(item, false)", texts)
    every_byte = pa.array(list(BYTES)[:255])  # UTF-8 never has 0xFF
    return Encoded(every_byte, np.frombuffer(utf8(texts), np.uint8), _offsets(pc.binary_length(texts)))


def utf8(texts: pa.Array) -> pa.Buffer:
    """All the texts, end to end."""
    whole = pa.ListArray.from_arrays([0, len(texts)], texts.cast(pa.binary()))
    return pc.binary_join(whole, b"")[0].as_buffer()


def _offsets(lengths: pa.Array) -> NDArray[Any]:
    return np.concatenate([[0], np.cumsum(lengths.to_numpy(), dtype=np.int64)])
