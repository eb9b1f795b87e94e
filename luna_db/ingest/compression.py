"""Pack and unpack gzip, bzip2, xz and zstd. Every stream of a file is read, or else it is an error."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)

# How to write a file, by the end of its name. A dataset is large, so the levels are quick ones.
PACKERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys([".gz", ".gzip"], partial(gzip.open, compresslevel=1)),
    **dict.fromkeys([".zst", ".zstd"], zstd.open),
    ".bz2": bz2.open,
    ".xz": partial(lzma.open, preset=0),
}

SUFFIXES = tuple(PACKERS)
_CHUNK = 1 << 18
# `zstd --long=31` asks for more than a decoder allows by default.
_ANY_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


class _Streams(io.RawIOBase):
    """The standard library's readers stop in silence at padding, or at a later stream that starts badly."""

    def __init__(self, decompressor: Callable[[], Any], raw: IO[bytes]) -> None:
        self._new, self._raw = decompressor, raw
        self._stream = decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._stream.eof:
                packed = self._stream.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._raw.read(_CHUNK)):
                        return 0
                self._stream = self._new()
            elif self._stream.needs_input and not (packed := self._raw.read(_CHUNK)):
                raise EOFError("it ends inside a stream")
            if unpacked := self._stream.decompress(packed, len(buffer)):
                buffer[: len(unpacked)] = unpacked
                return len(unpacked)


def _whole(decompressor: Callable[[], Any]) -> Callable[[IO[bytes]], IO[bytes]]:
    return lambda raw: io.BufferedReader(_Streams(decompressor, raw), _CHUNK)


_BY_MAGIC: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": _whole(bz2.BZ2Decompressor),
    rb"\xfd7zXZ\0": _whole(lzma.LZMADecompressor),
    rb"\(\xb5/\xfd|[P-_]\*M\x18": _whole(partial(zstd.ZstdDecompressor, options=_ANY_WINDOW)),
}


def unpacker(start: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((opener for magic, opener in _BY_MAGIC.items() if re.match(magic, start)), None)
