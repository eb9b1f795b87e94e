"""Read JSON Lines or a JSON array, a row at a time. A row is an object or a string."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.ingest import documents
from luna_db.ingest.columns import USUAL_NAMES, distinct_names, joined, plain_name, text_places
from luna_db.ingest.documents import Block, strings
from luna_db.ingest.text import Text

MAX_NESTING = 100

_SPACE = re.compile(r"[\s\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def read_json(text: Text) -> Iterator[Block]:
    account = text.account
    account.read_as = "JSON"
    fields: list[str] = []
    for values in _Parser(text).batches():
        rows = [value if type(value) is dict else {(fields or ["text"])[0]: value} for value in values]
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        if not fields:
            fields = [keys[place] for place in text_places(keys, text.options, account.name)]
            account.read_as = f"JSON, text in {' + '.join(fields)}"
        texts = joined([_take_texts(rows, field, keys, text) for field in fields])
        others = list(dict.fromkeys(chain.from_iterable(rows)))
        names = distinct_names(enumerate(others), account.renamed)
        columns = (_column([row.get(key) for row in rows], account.name) for key in others)
        yield Block(texts, dict(zip(names, columns, strict=True)))


def _take_texts(rows: list[dict[str, Any]], field: str, keys: list[str], text: Text) -> list[str | None]:
    """Remove a text field from each row, and return its values."""
    texts = [row.pop(field, None) for row in rows]
    if set(map(type, texts)) == {str}:
        return texts
    spellings = [key for key in keys if plain_name(key) == plain_name(field)]
    usual = [] if text.options.text_columns else [key for key in keys if plain_name(key) in USUAL_NAMES]
    for number, row in enumerate(rows):
        value = texts[number]
        if value is None:
            value = next((row.pop(key) for key in spellings if key in row), None)
        where = f"{text.account.name}, row {text.account.read + number + 1},"
        if isinstance(value, bool | list | dict):
            kind = {bool: "true or false", list: "a list", dict: "an object"}[type(value)]
            raise LunaError(
                f"{where} has {kind} where {field} should be text. Each row must be a string, or an object "
                "with a text field. Choose another with --text-column, or lift nested rows to the top of the file."
            )
        if value is None and (other := next((key for key in usual if isinstance(row.get(key), str)), None)):
            raise LunaError(f"{where} has {other} but no {field}. Name one or both with --text-column.")
        texts[number] = None if value is None or value != value else str(value)
    return texts


def _column(values: list[Any], source: str) -> pa.Array:
    """A field's values under the type that they share, or as JSON if no type holds them all unchanged."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return strings(values, source)
    try:
        if kinds == {int, float}:
            return pa.array(values, pa.float64())
        if len(kinds) == 1 and (scalar := _SCALARS.get(next(iter(kinds)))):
            return pa.array(values, scalar)
        if kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}:
            return pa.array(values, pa.list_(pa.string()))
    except (pa.ArrowInvalid, OverflowError):
        pass
    _check_nesting(values, source)
    encoded = [None if value is None else json.dumps(value, ensure_ascii=False) for value in values]
    return pa.ExtensionArray.from_storage(pa.json_(), strings(encoded, source))


def _check_nesting(values: list[Any], source: str) -> None:
    for _ in range(MAX_NESTING):
        nested = [value for value in values if type(value) in (list, dict)]
        if not nested:
            return
        values = [item for value in nested for item in (value.values() if type(value) is dict else value)]
    raise _too_deep(source)


def _too_deep(source: str) -> LunaError:
    return LunaError(f"{source} nests JSON more than {MAX_NESTING} levels deep, which is the limit. Flatten it.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key in fields if keys.count(key) > 1)
        raise ValueError(f"the key {repeated} occurs twice in one object")
    return fields


class _Parser:
    """Feeds the standard decoder one row at a time, so that a file of any size needs little memory."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._name = text.file.name
        self._pieces = text.pieces()
        self._decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode
        self._buffer = ""
        self._at = 0
        self._dropped_characters = 0
        self._dropped_lines = 0

    def batches(self) -> Iterator[list[Any]]:
        batch: list[Any] = []
        started_at = 0
        for value in self._values():
            batch.append(value)
            if self._dropped_characters > started_at:
                yield batch
                batch, started_at = [], self._dropped_characters
        if batch:
            yield batch

    def _values(self) -> Iterator[Any]:
        if self._peek() != "[":
            while self._peek():
                yield self._value()
            return
        self._at += 1
        while self._peek() != "]":
            yield self._value()
            if self._peek() == ",":
                self._at += 1
            elif self._peek() != "]":
                raise self._invalid("expecting a comma or the array's end", self._at)
        self._at += 1
        if self._peek():
            raise self._invalid("more follows the array; each row must be an object or a string", self._at)

    def _peek(self) -> str:
        """The next character that is not whitespace, or nothing at the end of the file."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._extend():
                return self._buffer[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if not (cut_off and self._extend()):
                    raise self._invalid(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos) from None
            except RecursionError:
                raise _too_deep(self._name) from None
            except ValueError as error:
                raise self._invalid(str(error), self._at) from None
            else:
                # A number that touches the buffer's end may go on.
                if end < len(self._buffer) - 2 or type(value) not in (int, float) or not self._extend():
                    if _SURROGATE_ESCAPE.search(self._buffer, self._at, end):
                        value = self._without_half_pairs(value)
                    self._at = end
                    return value

    def _without_half_pairs(self, value: Any) -> Any:
        """An emoji that was cut in two is no more text than a bad byte is."""
        mended, halves = re.subn("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
        if halves and self._text.options.encoding_errors != "replace":
            raise LunaError(
                f"{self._name}, line {self._line(self._at)}, has half of a surrogate pair, which is not text. "
                "Remove it, or accept it with --encoding-errors replace."
            )
        self._text.account.replaced_characters += halves
        return json.loads(mended) if halves else value

    def _line(self, at: int) -> int:
        return self._dropped_lines + self._buffer.count("\n", 0, at) + 1

    def _extend(self) -> bool:
        """At least double what is unread, so that a long row is parsed a few times and not thousands."""
        unread = len(self._buffer) - self._at
        if unread > documents.MAX_DOCUMENT_CHARACTERS:
            raise documents.too_large(self._name)
        more, size = [], 0
        for piece in self._pieces:
            more.append(piece)
            size += len(piece)
            if size >= unread or size + unread > documents.MAX_DOCUMENT_CHARACTERS:
                break
        if more:
            self._dropped_characters += self._at
            self._dropped_lines += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = "".join([self._buffer[self._at :], *more]), 0
        return bool(more)

    def _invalid(self, reason: str, at: int) -> LunaError:
        line, noticed = self._line(self._at), self._line(at)
        where = f"line {line}" if noticed == line else f"line {line} to line {noticed}"
        return LunaError(
            f"{self._name}, {where}, is not valid JSON ({reason}). Mend it, or read it with --input-format text."
        )
