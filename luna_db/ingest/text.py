"""Decode a file, in pieces of bounded size, with LF line ends. The encoding is never guessed."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from luna_db.errors import LunaError
from luna_db.ingest import documents
from luna_db.ingest.documents import Account
from luna_db.ingest.files import File
from luna_db.ingest.options import ReadOptions

# Bad bytes are decoded as this mark, which no valid text holds, so that they can be located and counted.
_BAD = "\udfff"
codecs.register_error("luna-mark", lambda error: (_BAD, error.end))


@dataclass
class Text:
    file: File
    options: ReadOptions
    account: Account

    @contextmanager
    def _open(self) -> Iterator[io.TextIOWrapper]:
        with self.file.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self.options.encoding, "luna-mark")
            except UnicodeError as error:
                raise LunaError(
                    f"{self.file.name} is not {self.options.encoding} ({error}). Name its encoding with --encoding."
                ) from error

    @cached_property
    def start(self) -> str:
        """The first lines, to tell the format by."""
        with self._open() as stream:
            return stream.read(16384).lstrip("\ufeff")

    def check_encoding(self) -> None:
        """Refuse the mix-ups that decode without an error, into nonsense."""
        head, encoding = self.file.head, self.options.encoding
        evident = None
        if head.startswith(codecs.BOM_UTF8):
            evident = "utf-8"
        elif head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
            evident = "utf-32"
        elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            evident = "utf-16"
        elif found := re.match(rb"([^\0]\0){4}|(\0[^\0]){4}", head):
            evident = "utf-16-le" if found[1] else "utf-16-be"
        if evident and codecs.lookup(encoding).name.split("-")[:2] != evident.split("-")[:2]:
            raise LunaError(
                f"{self.file.name}, line 1, looks like {evident}, not {encoding}. Use --encoding {evident}."
            )

    def pieces(self, *, whole_lines: bool = False) -> Iterator[str]:
        self.account.replaced_characters = 0
        with self._open() as stream:
            read = 0
            while piece := stream.read(documents.BLOCK_CHARACTERS):
                if whole_lines and not piece.endswith("\n"):
                    rest = stream.readline(documents.MAX_DOCUMENT_CHARACTERS + 1)
                    if len(rest) > documents.MAX_DOCUMENT_CHARACTERS:
                        raise documents.too_large(self.file.name)
                    piece += rest
                if _BAD in piece:
                    piece = self._mend(piece, read)
                yield piece if read else piece.lstrip("\ufeff")
                read += len(piece)

    def lines(self) -> Generator[list[str], None, None]:
        """Lists of whole lines, without their ends."""
        for piece in self.pieces(whole_lines=True):
            lines = piece.split("\n")
            yield lines if lines[-1] else lines[:-1]

    def _mend(self, piece: str, read: int) -> str:
        if self.options.encoding_errors == "replace":
            self.account.replaced_characters += piece.count(_BAD)
            return piece.replace(_BAD, "\ufffd")
        line, remaining = 1, read + piece.index(_BAD)
        with self._open() as stream:
            while remaining and (before := stream.read(min(remaining, documents.BLOCK_CHARACTERS))):
                line, remaining = line + before.count("\n"), remaining - len(before)
        raise LunaError(
            f"{self.file.name}, line {line}, is not valid {self.options.encoding}. Name its encoding with --encoding "
            "(such as cp1252 or cp949), or accept a few bad bytes with --encoding-errors replace."
        )
