"""Cut plain text or prose into documents: by line, by paragraph, at a separator line, or not at all."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

import pyarrow as pa

from luna_db.ingest import documents
from luna_db.ingest.documents import Account, Block
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.prose import gutenberg
from luna_db.ingest.prose.found import Prose
from luna_db.ingest.text import Text
from luna_db.ingest.wrapping import is_hard_wrapped

END_OF_TEXT = "<|endoftext|>"
NAMED_SPLITS = {
    "line": "a document a line",
    "paragraph": "a document a paragraph",
    "file": "a document a file",
}

# While looking for a separator, this many blocks are kept, to save unpacking and decoding them again.
_KEPT_BLOCKS = 128
_SAMPLE_LINES = 10_000


def read_plain(text: Text) -> Iterator[Block]:
    options, account = text.options, text.account
    if not options.input_format and not options.a_list and gutenberg.is_book(text.start):
        books = gutenberg.books(chain.from_iterable(text.lines()), account.name)
        return read_prose("Gutenberg book", books, options, account, default=None)
    asked = options.split or ("line" if options.a_list else None)
    split, blocks = (asked.strip(), text.lines()) if asked else _choose(text)
    return _cut("text", blocks, split, account)


def read_prose(
    kind: str, found: Iterable[Prose], options: ReadOptions, account: Account, default: str | None = "file"
) -> Iterator[Block]:
    """With no `default`, the documents are paragraphs or lines, as in any plain text."""
    account.read_as = kind
    for prose in found:
        lines = prose.text.split("\n")
        split = options.split or ("line" if options.a_list else default)
        split = split or ("paragraph" if is_hard_wrapped(lines[:_SAMPLE_LINES]) else "line")
        account.hints += prose.hints
        known = {"title": prose.title, "author": prose.author, "date": prose.date}
        for block in _cut(kind, [lines], split.strip(), account):
            block.columns = {name: pa.repeat(value, len(block.texts)) for name, value in known.items() if value}
            yield block


def _cut(kind: str, blocks: Iterable[list[str]], split: str, account: Account) -> Iterator[Block]:
    account.read_as = f"{kind}, {NAMED_SPLITS.get(split) or f'documents between {split} lines'}"
    account.is_prose = True
    if split == "line":
        return map(Block, blocks)
    if split == "file":
        return _gather(account, blocks, lambda lines: [])
    if split == "paragraph":
        return _gather(account, blocks, lambda lines: [at for at, line in enumerate(lines) if not line.strip()])
    return _gather(account, blocks, partial(_separators, split), count_empty=True)


def _separators(separator: str, lines: list[str]) -> list[int]:
    if separator not in "".join(lines):
        return []
    return [at for at, line in enumerate(lines) if separator in line and line.strip().lstrip("\ufeff") == separator]


def _choose(text: Text) -> tuple[str, Iterable[list[str]]]:
    kept: list[list[str]] = []
    sample: list[str] = []
    blocks = text.lines()
    complete = True
    split = None
    # Most files can be cleared without decoding them, and then only a sample is read ahead.
    marker = END_OF_TEXT.encode()
    possible = not END_OF_TEXT.encode(text.options.encoding).endswith(marker) or text.file.may_hold(marker)
    for lines in blocks:
        sample += lines[: _SAMPLE_LINES - len(sample)]
        complete = len(kept) < _KEPT_BLOCKS
        if complete:
            kept.append(lines)
        if _separators(END_OF_TEXT, lines):
            split = END_OF_TEXT
            break
        if not possible and len(sample) == _SAMPLE_LINES:
            break
    split = split or ("paragraph" if is_hard_wrapped(sample) else "line")
    if split == "line":
        text.account.hints += _doubts(sample)
    released = (kept.pop(0) for _ in range(len(kept)))
    return split, chain(released, blocks) if complete else text.lines()


def _doubts(sample: list[str]) -> Iterator[str]:
    """Signs that a line is not what the user means by a document."""
    if END_OF_TEXT in "".join(sample):
        yield f"{END_OF_TEXT} separates documents only on a line of its own. Inside a line it was read as text."
    elif is_hard_wrapped([part for line in sample[:500] for part in ([""] * line[:1].isspace() + [line])]):
        yield "this looks like wrapped prose with no blank lines. To count across its line ends, use --split file."


def _gather(
    account: Account, blocks: Iterable[list[str]], cuts: Callable[[list[str]], list[int]], *, count_empty: bool = False
) -> Iterator[Block]:
    """Join the lines between separators. Two separators in a row make an empty document if `count_empty`."""
    stretches: list[str] = []
    size = 0
    for lines in blocks:
        texts = []
        start = 0
        for cut in cuts(lines):
            document = "\n".join(stretches + lines[start:cut])
            if document.strip() or (count_empty and account.separators):
                texts.append(document)
            account.separators += 1
            stretches, size, start = [], 0, cut + 1
        if start < len(lines):
            stretches.append("\n".join(lines[start:]))
            size += len(stretches[-1])
        if size > documents.MAX_DOCUMENT_CHARACTERS:
            raise documents.too_large(account.name)
        yield Block(texts)
    last = "\n".join(stretches)
    if last.strip() or not account.separators:
        yield Block([last])
