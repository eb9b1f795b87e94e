"""Tell hard-wrapped prose from text that has a document on each line."""

import re
from itertools import groupby, pairwise

_SENTENCE_END = re.compile(r"""[.!?…。！？؟।]["'”’»)\]」』_*]*$""")


def is_hard_wrapped(lines: list[str]) -> bool:
    """Whether lines break mid-sentence at a steady width, with blank lines between paragraphs."""
    stripped = (line.rstrip() for line in lines)
    paragraphs = [list(run) for filled, run in groupby(stripped, bool) if filled]
    breaks = [pair for paragraph in paragraphs for pair in pairwise(paragraph)]
    if len(paragraphs) < 2 or not breaks or len(breaks) > 50 * len(paragraphs):
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    if not 30 <= width <= 200:
        return False

    def full(line: str, following: str) -> bool:
        return len(line) >= 0.6 * width and len(line) + 1 + len(following.split()[0]) >= 0.9 * width

    # A stray blank line in a list of even lines passes the first two tests, but no paragraph ends at it.
    ends = [paragraph[-1] for paragraph in paragraphs if len(paragraph) > 1]
    return (
        sum(full(*pair) for pair in breaks) >= 0.75 * len(breaks)
        and sum(not _SENTENCE_END.search(line) for line, _ in breaks) >= 0.5 * len(breaks)
        and sum(bool(_SENTENCE_END.search(line)) or len(line) < 0.75 * width for line in ends) > 0.5 * len(ends)
    )
