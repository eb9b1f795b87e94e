"""The words of SRT and WebVTT subtitles, a paragraph for each cue."""

import html
import io
import re
from collections.abc import Iterator
from itertools import groupby

import webvtt

from luna_db.errors import LunaError
from luna_db.ingest.prose.found import Prose

_TIMING = re.compile(r"\s*(\d+:)?\d\d?:\d\d[.,]\d+\s*-->\s*(\d+:)?\d\d?:\d\d[.,]\d+(\s.*)?")
_LIKE_TIMING = re.compile(r".*\d.{0,3}-->|.*\d\d:\d\d[.,]\d\d\d.{3,7}\d\d:\d\d")


def srt(text: str) -> Iterator[Prose]:
    yield _words(text, "srt")


def vtt(text: str) -> Iterator[Prose]:
    yield _words(text, "vtt")


def _words(text: str, format: str) -> Prose:
    for number, line in enumerate(text.split("\n"), 1):
        if _LIKE_TIMING.match(line) and not _TIMING.fullmatch(line):  # the parser would skip that cue in silence
            raise LunaError(f"has a broken cue time in line {number}. Mend it, or download the file again.")
    cues = [
        re.sub(r"\{\\[^}]*\}", "", cue.text).strip()
        for cue in webvtt.from_buffer(io.StringIO(text), format=format).captions
    ]
    if re.search(r"<\d\d:[\d:.]+><c>", text):  # automatic captions roll, and show each line several times
        cues = [line for line, _ in groupby(line.strip() for cue in cues for line in cue.split("\n") if line.strip())]
    words = "\n\n".join(filter(None, cues))
    return Prose(html.unescape(words) if format == "srt" and re.search(r"&#?\w+;", words) else words)
