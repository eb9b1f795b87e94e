"""Read JSON Lines, an array or one object, a row at a time."""

import json
import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from luna_db.errors import LunaError
from luna_db.ingest import documents
from luna_db.ingest.documents import Block, Origin, strings
from luna_db.ingest.records import Number, Records
from luna_db.ingest.text import Text

MAX_NESTING = 100

_SPACE = re.compile(r"[\s\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_as_spelled = partial(Number, encoding="ascii")
# NaN, which is how data frames write a gap, is null.
_INFINITE = {"Infinity": math.inf, "-Infinity": -math.inf}
_dumps = json.JSONEncoder(ensure_ascii=False, default=float).encode


def read_json(text: Text) -> Iterator[Block]:
    account = text.account
    account.read_as = "JSON"
    records = Records("JSON", text.options, account)
    for values in _Parser(text).batches():
        for texts, forms, columns in records.split(values):
            block = Block(texts, forms)
            for name, column in columns.items():
                if (typed := _typed(column, account.name)) is None:
                    cells = [str(cell) if type(cell) in (str, Number) else _dumps(cell) for cell in column]
                    typed = strings(
                        [None if one is None else cell for one, cell in zip(column, cells, strict=True)], name
                    )
                    block.untyped[name] = Origin.PROGRAM
                block.columns[name] = typed
            yield block


def _typed(values: list[Any], source: str) -> pa.Array | None:
    """A field's values under the type that they share. Scalars of several kinds have none yet."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return strings(values, source)
    if kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}:
        return pa.array(values, pa.list_(pa.string()))
    if kinds & {list, dict}:
        _check_nesting(values, source)
        encoded = [None if value is None else _dumps(value) for value in values]
        return pa.ExtensionArray.from_storage(pa.json_(), strings(encoded, source))
    try:
        if kinds in ({int}, {bool}):
            return pa.array(values, pa.int64() if kinds == {int} else pa.bool_())
        if kinds <= {int, float, Number}:
            return pa.array([float(value) if type(value) is Number else value for value in values], pa.float64())
    except (pa.ArrowInvalid, OverflowError):
        pass
    return None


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
        self._decode = json.JSONDecoder(
            object_pairs_hook=_object, parse_float=_as_spelled, parse_constant=_INFINITE.get
        ).raw_decode
        self._buffer = ""
        self._at = 0
        self._dropped_characters = 0
        self._dropped_lines = 0

    def batches(self) -> Iterator[list[Any]]:
        batch: list[Any] = []
        started_at = 0
        for value in self._values():
            batch.append(value)
            if self._dropped_characters > started_at and (started_at or len(batch) > 1):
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
                if end < len(self._buffer) - 2 or type(value) not in (int, Number) or not self._extend():
                    if _SURROGATE_ESCAPE.search(self._buffer, self._at, end):
                        value = self._without_half_pairs(value)
                    self._at = end
                    return value

    def _without_half_pairs(self, value: Any) -> Any:
        """An emoji that was cut in two is no more text than a bad byte is."""
        mended, halves = re.subn("[\ud800-\udfff]", "\ufffd", _dumps(value))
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
            raise documents.too_large(self._name, "Write its rows as JSON Lines, or as an array at the top.")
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
