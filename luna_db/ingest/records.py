"""Find the text in nested records: a chat's messages, or rows under a key. JSON and Parquet both hold them.

A path such as `data.text` leads to the text, and each item of a list on the way is a row.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from luna_db.errors import LunaError
from luna_db.ingest.columns import USUAL_NAMES, choose_text, distinct_names, plain_name, usual_names
from luna_db.ingest.documents import Account
from luna_db.ingest.forms import MESSAGES, Field, joined
from luna_db.ingest.options import ReadOptions
from luna_db.store.spellings import NO_VALUE

Record = dict[Any, Any]
Keys = tuple[str, ...]
# Some rows' texts, their forms, and their other columns.
Split = tuple[Sequence[str | None], Any, dict[str, list[Any]]]

CHAT_NAMES = ("messages", "conversations", "conversation", "turns", "dialogue", "dialog", "chat")
_IS_GAP = re.compile(rf"\s*{NO_VALUE}\s*").fullmatch
_SAID = ("content", "value", "text")
_SPEAKERS = {"role", "from", "speaker"}
# How deep text is looked for unasked, and how many rows of a long list make a block.
_DEEPEST, _BLOCK_ROWS = 5, 2000


class Number(bytes):
    """A JSON fraction as it was spelled, since as text 1.10 is not 1.1."""

    def __str__(self) -> str:
        return self.decode()


class Records:
    """The first records decide where the text is."""

    def __init__(self, kind: str, options: ReadOptions, account: Account) -> None:
        self._kind, self._options, self._account = kind, options, account
        self.paths: list[Keys] | None = None
        self._names: dict[Keys, str] = {}
        # Where each field lay in its record. Once a list has made several rows of one, they are simply flat.
        self._nesting: dict[str, Keys] = {}
        self._nests = True

    def choose(self, records: list[Record]) -> list[Keys]:
        def guess() -> list[Keys]:
            # In a row with sentences of its own, a text further down is as likely a detail as the document.
            own = len(records) > 1 and any(type(value) is str and " " in value for value in records[0].values())
            found = _text_paths(records, (), usual_names(self._options), 1 if own else _DEEPEST)
            found = found or [(key,) for key in _keys(records) if plain_name(key) == self._options.tokens]
            return found or ([tuple(keys)] if len(keys := _keys(records)) == 1 else [])

        self.paths = choose_text(
            lambda name: _resolved(records, name), guess, ".".join, _leaves(records), self._options, self._account.name
        )
        self._account.as_table(self._kind, map(".".join, self.paths))
        return self.paths

    def split(self, values: list[Any]) -> Iterator[Split]:
        """A few rows at a time."""
        bare = self.paths[0][0] if self.paths else "text"
        records = [value if type(value) is dict else {bare: value} for value in values]
        paths = self.choose(records) if self.paths is None else self.paths
        if not (ways := {_plain(path[:end]) for path in paths for end in range(1, len(path))}):
            yield self._split(records, [path[0] for path in paths])
            return
        rows = chain.from_iterable(self._rows(record, (), ways) for record in records)
        while some := list(islice(rows, _BLOCK_ROWS)):
            yield self._split(some, list(map(self._name, paths)))

    def _split(self, rows: list[Record], fields: list[str]) -> Split:
        # A column's one type may hide each value's own, and the mark that it had for a gap.
        short = {value for row in rows for value in row.values() if type(value) is str and len(value) < 9}
        marks = set(filter(_IS_GAP, short))
        kind: Any = (lambda value: value if type(value) is str and value in marks else type(value)) if marks else type
        shapes: dict[tuple[Keys, tuple[Any, ...]], tuple[int, Record]] = {}
        which = [shapes.setdefault((tuple(row), tuple(map(kind, row.values()))), (len(shapes), row))[0] for row in rows]
        parts = [self._take(rows, field) for field in fields]
        others = _keys(rows)
        names = dict(zip(others, distinct_names(enumerate(others), self._account.renamed), strict=True))
        numbers = {key: number for spell in (plain_name, str) for number, key in enumerate(map(spell, fields))}

        def field(key: str, kind: type | str, left: Record) -> Field:
            source = names[key] if key in left else numbers.get(key, numbers[plain_name(key)])
            kind = (
                json.dumps(kind)
                if isinstance(kind, str)
                else MESSAGES
                if kind is list and key in fields
                else kind.__name__
            )
            return Field(key, source, self._nesting.get(key, ()) if self._nests else (), kind)

        layouts = [[field(*pair, left) for pair in zip(*shape, strict=True)] for shape, (_, left) in shapes.items()]
        return *joined(parts, layouts, which), {name: [row.get(key) for row in rows] for key, name in names.items()}

    def _rows(self, record: Record, above: Keys, ways: set[Keys]) -> Iterator[Record]:
        """One flat row for each item of the list that lies on the way, or just one if there is none."""
        fields = dict(_opened(record, above, ways))
        for path in [path for path in fields if _plain(path) in ways and type(fields[path]) is not list]:
            if fields.pop(path):
                raise LunaError(
                    f"{self._account.name} has a plain value in {'.'.join(path)}, so the path to the text cannot go "
                    f"on there. Give --text-column {'.'.join(path)}."
                )
        lists = [path for path, value in fields.items() if type(value) is list and _plain(path) in ways]
        if not lists:
            yield {self._name(path): value for path, value in fields.items()}
            return
        if lists[1:]:
            raise LunaError(
                f"{self._account.name} has two lists, {' and '.join(map('.'.join, lists[:2]))}, whose items do not "
                "pair up as rows. Give --text-column paths that go through the same list."
            )
        items, outer, self._nests = fields.pop(lists[0]), {}, False
        for path, value in fields.items():
            # A copy of a long list for each item would take memory by the square.
            if type(value) not in (list, dict) or path in (self.paths or ()):
                outer[self._name(path)] = value
            elif (hint := f"{'.'.join(path)} lies outside the rows, and was not kept.") not in self._account.hints:
                self._account.hints.append(hint)
        for item in items or [{}]:
            inner, path = (item, lists[0]) if type(item) is dict else ({lists[0][-1]: item}, lists[0][:-1])
            yield from (outer | row for row in self._rows(inner, path, ways))

    def _name(self, path: Keys) -> str:
        """A field goes by its own key, or by its whole path if another has taken that."""
        if (plain := _plain(path)) not in self._names:
            self._names[plain] = "_".join(path) if path[-1] in self._names.values() else path[-1]
            self._nesting[self._names[plain]] = path
        return self._names[plain]

    def _take(self, rows: list[Record], field: str) -> list[str | None]:
        """Remove a text field from each row, and return its values. A chat or other list also stays, as a column."""
        texts = [row.pop(field, None) for row in rows]
        if set(map(type, texts)) == {str}:
            return texts
        keys = _keys(rows)
        spellings = [key for key in keys if plain_name(key) == plain_name(field)]
        usual = [
            key for key in keys if plain_name(key) in (*USUAL_NAMES, *CHAT_NAMES) and not self._options.text_columns
        ]
        for number, row in enumerate(rows):
            value = texts[number]
            if value is None:
                value = next((row.pop(key) for key in spellings if key in row), None)
            if value is None and (other := next((key for key in usual if row.get(key)), None)):
                raise LunaError(
                    f"{self._where(number)} has {other} but no {field}. Name one or both with --text-column."
                )
            if type(value) is list:
                row[field] = value
            texts[number] = self.text_of(value, field, number)
        return texts

    def text_of(self, value: Any, field: str, number: int) -> str | None:
        if type(value) is list and (not value or _is_chat(field, value, named=True)):
            between = " " if plain_name(field) == self._options.tokens else "\n"
            return between.join(filter(None, map(str.strip, map(_said, value))))
        if isinstance(value, bool | list | dict):
            kind = {bool: "true or false", list: "a list", dict: "an object"}[type(value)]
            field = next((".".join(path) for path, name in self._names.items() if name == field), field)
            inside = next(_leaves([{field: value}]))
            raise LunaError(
                f"{self._where(number)} has {kind} where {field} should be text. Choose another field with "
                f"--text-column{f', or a path such as {inside}' * (inside != field)}."
            )
        return None if value is None or value != value else str(value)

    def _where(self, number: int) -> str:
        return f"{self._account.name}, row {self._account.read + number + 1},"


def _keys(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _plain(path: Keys) -> Keys:
    return tuple(map(plain_name, path))


def _opened(record: Record, above: Keys, ways: set[Keys]) -> Iterator[tuple[Keys, Any]]:
    """A record's fields, with those of each object that lies on the way."""
    for key, value in record.items():
        if type(value) is dict and _plain((*above, key)) in ways:
            yield from _opened(value, (*above, key), ways)
        else:
            yield (*above, key), value


def _below(records: list[Record], key: str) -> list[Record]:
    """The first objects under a key, or in its lists."""
    values = (record.get(key) for record in records)
    items = chain.from_iterable(value if type(value) is list else [value] for value in values)
    return list(islice((item for item in items if type(item) is dict), _BLOCK_ROWS))


def _leaves(records: list[Record], depth: int = _DEEPEST) -> Iterator[str]:
    for key in _keys(records):
        below = _below(records, key) if depth else []
        yield from [f"{key}.{leaf}" for leaf in islice(_leaves(below, depth - 1), 31)] or [key]


def _resolved(records: list[Record], name: str) -> Keys | None:
    """The keys that a name stands for. A key may hold a dot itself."""
    keys = sorted(_keys(records), key=lambda key: (key != name, -len(key)))
    for key in keys:
        if plain_name(key) == plain_name(name):
            return (key,)
        if plain_name(name).startswith(f"{plain_name(key)}.") and (
            rest := _resolved(_below(records, key), name[len(key) + 1 :])
        ):
            return (key, *rest)
    return None


def _text_paths(records: list[Record], above: Keys, usual: Keys, depth: int) -> list[Keys]:
    """Where some records seem to have their text."""
    first: Record = {}
    for key, value in chain.from_iterable(record.items() for record in records):
        first[key] = first.get(key) or value
    keys = {plain_name(key): key for key in reversed(first)}
    chats = [key for key, value in first.items() if type(value) is list and value and _is_chat(key, value)]
    # SQuAD's layout, which many benchmarks share, has its passages in paragraphs.context.
    for name in (*usual, *CHAT_NAMES, *["context"] * (above[-1:] == ("paragraphs",))):
        if (key := keys.get(name)) in chats or (key and name not in CHAT_NAMES and not _below(records, key)):
            return [(*above, str(key))]
    deeper = (_text_paths(_below(records, key), (*above, key), usual, depth - 1) for key in first if depth > 1)
    return [(*above, key) for key in chats] or list(chain.from_iterable(deeper))


def _is_chat(key: str, items: list[Any], *, named: bool = False) -> bool:
    """Whether a list holds messages. Strings alone are taken for them only if the key or the user has `named` them."""
    known = plain_name(key) in CHAT_NAMES
    if not any(isinstance(item, dict | list) for item in items):
        return named or (known and type(items[0]) is str)
    if named and all(type(item) is str or (type(item) is dict and "type" in item) for item in items):
        return True  # the parts of one message
    return all(type(item) is dict and (known or item.keys() & _SPEAKERS) for item in items) and any(
        item.keys() & _SAID for item in items
    )


def _said(message: Any) -> str:
    """A message's words. They may come in parts, among pictures and calls to tools."""
    if type(message) is dict:
        return _said(next((message[key] for key in _SAID if message.get(key) is not None), None))
    if type(message) is list:
        return "\n".join(filter(None, map(_said, message)))
    return "" if message is None else str(message)
