"""Read an ARPA file in any toolkit's dialect, a block at a time and on every core, or say what is wrong with it."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO, Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.arrays import Ints, running_totals
from luna_db.display import plural
from luna_db.errors import LunaError
from luna_db.ingest.files import File
from luna_db.lm.arpa.model import ArpaModel, Table, keys_of
from luna_db.lm.arpa.spelling import END, START, UNKNOWN_WORD, unescape
from luna_db.store.jobs import Jobs, Progress
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import ListedVocabulary, ids_among

BLOCK = 24_000_000
_PREAMBLE = 1_000_000
_HEADER = re.compile(rb"(?:^|\A\xef\xbb\xbf)[ \t]*\\data\\\s+((?:ngram\s+\d{1,3}\s*=\s*\d{1,18}\s+)+)", re.MULTILINE)
_HEADING = re.compile(rb"\\(?:(\d{1,3})-grams:|end\\)[ \t\r]*\n")
# What an n-gram takes in memory while its table is sorted, and a word besides.
_NGRAM_BYTES, _WORD_BYTES = 28, 100
# KenLM's figure for "unknown" in a model that has none. Some toolkits round a certainty to just above 1.
_NO_UNKNOWN, _ROUNDING = -100, 0.01


class _Broken(Exception):
    """What is wrong, as the rest of a sentence about the file."""


def read(name: str, path: Path, session: Session, progress: Progress | None, block: int = BLOCK) -> ArpaModel:
    try:
        with File(path, name).open() as stream, Jobs(session, progress) as jobs:
            sizes, rest = _header(name, stream)
            if (needed := sum(sizes) * _NGRAM_BYTES + sizes[0] * _WORD_BYTES) > session.room:
                raise LunaError(
                    f"{name} lists {sum(sizes):,} n-grams, which are all held in memory. "
                    f"Allow them with --memory {needed * 2.6 / 1e9 + 0.1:.1f}GB, or prune the model."
                )
            tokens, tables = _tables(jobs, _blocks(stream, rest, min(block, session.room // 40 + 1)), sizes)
    except _Broken as error:
        raise LunaError(f"{name} is a broken ARPA file: {error}. Write it again from its toolkit.") from None
    return ArpaModel(name, ListedVocabulary(session, tokens), tables)


def _header(name: str, stream: IO[bytes]) -> tuple[list[int], bytes]:
    start = stream.read(_PREAMBLE)
    if start.startswith(b"mmap lm"):
        raise LunaError(f"{name} is in KenLM's binary format. Give the ARPA file that it was made from.")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise LunaError(f"{name} is in UTF-16. Save it as UTF-8.")
    if not (found := _HEADER.search(start)):
        raise LunaError(
            f"{name} is not a model: it is no luna database, and lacks the \\data\\ and counts that open an ARPA file. "
            "To use a text as a model, build a database of it."
        )
    declared = [(int(n), int(size)) for n, size in re.findall(rb"(\d+)\s*=\s*(\d+)", found[1])]
    if [n for n, _ in declared] != list(range(1, len(declared) + 1)):
        raise _Broken("its header does not list the orders from 1 up")
    return [size for _, size in declared], start[found.end() :] or b"\n"


def _blocks(stream: IO[bytes], text: bytes, size: int) -> Iterator[tuple[int, memoryview]]:
    """Whole lines, each block with the order of its section."""
    order = 0
    while text:
        rest = stream.readline(_PREAMBLE)
        if len(rest) == _PREAMBLE:
            raise _Broken(f"it has a line of over {_PREAMBLE:,} bytes")
        text, done = b"".join([text, rest, b"\n"]), 0
        for found in _HEADING.finditer(text):
            if text[(line := text.rfind(b"\n", 0, found.start()) + 1) : found.start()].strip():
                continue  # a word that is spelled like a heading
            yield order, memoryview(text)[done:line]
            if not found[1]:
                return
            if int(found[1]) != order + 1:
                raise _Broken(f"its {int(found[1])}-grams come where the {order + 1}-grams should")
            order, done = order + 1, found.end()
        yield order, memoryview(text)[done:]
        text = stream.read(size)
    raise _Broken("it is cut short, with no \\end\\")


def _tables(jobs: Jobs, blocks: Iterator[tuple[int, memoryview]], sizes: list[int]) -> tuple[pa.Array, list[Table]]:
    words, sorting, done, last = None, [], 0, 0
    for n, some in groupby(blocks, lambda block: block[0]):
        if n > len(sizes):
            raise _Broken(f"its header does not count its {n}-grams")
        parts, size, last = [], sizes[n - 1] if n else 0, n
        for part in jobs.in_order(partial(_entries, block, n, words) for _, block in some):
            parts.append(part)
            if (size := size - len(part[1])) < 0:
                break
            jobs.progress("Reading n-grams", done := done + len(part[1]), sum(sizes))
        if size:
            raise _Broken(f"it has {'fewer' if size > 0 else 'more'} {n}-grams than its header says")
        if n == 1:
            tokens, words, unigrams = _unigrams(parts)
        elif n and (sizes[n - 1] or any(sizes[n:])):
            sorting.append(jobs.start(partial(_sorted, parts, n)))
    if any(sizes[last:]) or not last:
        raise _Broken(f"its {last + 1}-grams are missing")
    return tokens, [unigrams, *jobs.finish("Sorting n-grams", sorting)]


def _entries(block: memoryview, n: int, words: pa.Array | None, _: Session) -> tuple[Any, Ints, Ints]:
    """Each line's key, logarithm and backoff. Until the `words` are known, its word stands for its key."""
    text = np.frombuffer(block, np.uint8)
    stops = np.flatnonzero(text <= 32).astype(np.int32)
    marks = text.take(stops)
    if not (spaces := (marks == 32) | (marks == 9) | (marks == 10) | (marks == 13)).all():
        stops, marks = stops[spaces], marks[spaces]
    # Every other string of this array is a field, and those between are the spaces.
    edges = np.zeros(2 * len(stops) + 1, np.int32)
    edges[1::2], edges[2::2] = stops, stops + 1
    strings = pa.Array.from_buffers(pa.binary(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(block)])
    filled = stops > edges[:-1:2]
    fields = 2 * np.flatnonzero(filled).astype(np.int32)
    bounds = np.insert(running_totals(filled.astype(np.int32))[1:][marks == 10], 0, 0)
    firsts, sizes = bounds[:-1][np.diff(bounds) > 0], np.diff(bounds)[np.diff(bounds) > 0]

    def refuse(lines: Ints, fault: str) -> None:
        if len(lines):
            first, last = fields[firsts[lines[0]] + [0, sizes[lines[0]] - 1]]
            line = " ".join(bytes(block[edges[first] : edges[last + 1]][:200]).decode(errors="replace").split())
            raise _Broken(f'the line "{line}" {fault}')

    def numbers(lines: Ints, place: int) -> Ints:
        spelled = strings.take(fields.take(firsts.take(lines) + place))
        try:
            return np.asarray(spelled.cast(pa.float32()))
        except pa.ArrowInvalid:
            sound = pc.match_substring_regex(spelled, r"(?i)^-?(inf|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)$")
            refuse(lines[~np.asarray(sound)], f"is among the {n}-grams, and has a word where a number should be")
            raise

    shape = f"is not a logarithm, {plural(n, 'word')} and perhaps a backoff" if n else "comes before the 1-grams"
    refuse(np.flatnonzero((sizes <= n) | (sizes > n + 2) | (n == 0)), shape)
    logs, backoffs, weighted = numbers(np.arange(len(firsts)), 0), np.zeros(len(firsts), np.float32), sizes > n + 1
    backoffs[weighted] = numbers(np.flatnonzero(weighted), n + 1)
    refuse(np.flatnonzero(~(logs <= _ROUNDING) | ~(backoffs < 100)), "has no logarithm of a probability")
    spelled = strings.take(fields.take((firsts[:, None] + np.arange(1, n + 1, dtype=np.int32)).ravel()))
    if words is None:
        return spelled, logs.clip(max=0), backoffs
    coded = spelled.dictionary_encode()
    codes = (ids_among(words, coded.dictionary) - 1).take(coded.indices)
    refuse(np.flatnonzero(codes < 0) // n, "has a word that is not among the 1-grams")
    return keys_of(codes.reshape(-1, n)), logs.clip(max=0), backoffs


def _sorted(parts: list[tuple[Any, Ints, Ints]], n: int, _: Session) -> Table:
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    parts.clear()
    if not len((table := Table.sorted(*columns)).keys):
        raise _Broken(f"it has no {n}-grams, yet has longer ones")
    if (table.keys[1:] == table.keys[:-1]).any():
        raise _Broken(f"it lists one of its {n}-grams twice")
    return table


def _unigrams(parts: list[tuple[Any, Ints, Ints]]) -> tuple[pa.Array, pa.Array, Table]:
    """The tokens in order, the words by their codes, and the first table."""
    spelled, logs, backoffs = zip(*parts, strict=True)
    try:
        words: list[str] = pa.concat_arrays(spelled).cast(pa.string()).to_pylist()
    except pa.ArrowInvalid:
        raise _Broken("its words are not in UTF-8") from None
    if len(places := {word: place for place, word in enumerate(words)}) < len(words):
        raise _Broken("it lists one of its words twice")
    end, unknown, start = (
        places.pop(word if word in places else word.upper(), -1) for word in (END, UNKNOWN_WORD, START)
    )
    if min(start, end) < 0:
        raise _Broken(f"its 1-grams lack {START} or {END}")
    # Text is put in NFC before it is cut. If two words are one token then, the second keeps its spelling.
    tokens: dict[str, int] = {}
    for word, place in places.items():
        token = normalize("NFC", unescape(word) if "<" in word else word)
        tokens[word if token in tokens or (token != word and token in places) else token] = place
    types = pa.array(tokens, pa.string())
    order = pc.sort_indices(types).to_numpy()
    codes = np.hstack([end, np.fromiter(tokens.values(), np.int64)[order], unknown, start])
    table = Table(np.arange(len(codes)), np.hstack([*logs, _NO_UNKNOWN])[codes], np.hstack([*backoffs, 0])[codes])
    return types.take(order), pa.array([*words, UNKNOWN_WORD], pa.binary()).take(codes % (len(words) + 1)), table
