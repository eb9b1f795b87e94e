"""Random queries, each with a naive matcher: from a start, the set of all places where it can stop."""

import math
import re
from collections import Counter

WORDS = ["a", "b", "ab", "A", "ba", "é", "."]
TAGS = ["N", "V", "NV"]
REGEXES = {"word": [*WORDS, "a.*", ".*b", "a|b", r"\.", r"\w", "[ab]+", "zzz", ".+"], "pos": [*TAGS, "N.*", "n", "X"]}


def documents(draw, how_many, longest):
    """Each is a list of tokens, and a token is a dict."""
    words = [*draw.sample(WORDS, draw.randint(2, len(WORDS))), *["x"] * draw.choice([0, 0, 40])]
    sizes = (draw.randint(1, longest) for _ in range(how_many))
    return [[{"word": draw.choice(words), "pos": draw.choice(TAGS)} for _ in range(size)] for size in sizes]


def _test(draw, depth):
    kind = draw.choice(["=", "=", "=", "!=", "&", "|", "!"] if depth else ["="])
    if kind in ("=", "!="):
        name = draw.choice(list(REGEXES))
        regex, flag = draw.choice(REGEXES[name]), draw.choice(["", "", "%c"])
        fits = re.compile(regex, re.IGNORECASE * bool(flag)).fullmatch
        return f'{name}{kind}"{regex}"{flag}', lambda token: bool(fits(token[name])) == (kind == "=")
    (one, passes), (other, also) = _test(draw, depth - 1), _test(draw, depth - 1)
    if kind == "!":
        return f"!({one})", lambda token: not passes(token)
    return f"({one} {kind} {other})", lambda token: (all if kind == "&" else any)([passes(token), also(token)])


def query(draw, depth=3):
    kind = draw.choice(["token", "sequence", "sequence", "choice", "repeat", "repeat"] if depth else ["token"])
    if kind == "token":
        word = draw.choice(WORDS[:5])
        text, passes = draw.choice(
            [("", lambda _: True), (word, lambda token: token["word"] == word), _test(draw, 2), _test(draw, 1)]
        )
        return (
            f'"{word}"' if text == word else f"[{text}]",
            lambda tokens, at: {at + 1} if at < len(tokens) and passes(tokens[at]) else set(),
        )
    (one, first), (other, second) = query(draw, depth - 1), query(draw, draw.randrange(depth))
    if kind == "sequence":
        return f"{one} {other}", lambda tokens, at: {
            end for middle in first(tokens, at) for end in second(tokens, middle)
        }
    if kind == "choice":
        return f"({one} | {other})", lambda tokens, at: first(tokens, at) | second(tokens, at)
    signs = {"?": (0, 1), "*": (0, 99), "+": (1, 99), "{2}": (2, 2), "{0,2}": (0, 2), "{1,3}": (1, 3), "{2,}": (2, 99)}
    least, most = signs[sign := draw.choice(list(signs))]

    def repeated(tokens, at):
        here, found = {at}, set() if least else {at}
        for times in range(1, most + 1):
            here = {end for start in here for end in first(tokens, start)} - found
            found |= here if times >= least else set()
        return found

    return f"({one}){sign}", repeated


def matches(corpus, stops):
    """Document number, start and stop: the shortest from each start, then the earliest start for each stop."""
    found = []
    for number, tokens in enumerate(corpus, 1):
        earliest = {}
        for start in range(len(tokens)):
            if ends := stops(tokens, start) - {start}:
                earliest.setdefault(min(ends), start)
        found += sorted((number, start, stop) for stop, start in earliest.items())
    return found


def near(corpus, found, left, right):
    """For documents that are lists of texts, by their numbers: each token's count and four measures."""
    inside = {(number, at) for number, start, stop in found for at in range(start, stop)}
    reached = {
        (n, at) for n, start, stop in found for at in range(max(start - left, 0), min(stop + right, len(corpus[n])))
    }
    seen, whole = (
        Counter(corpus[n][at] for n, at in reached - inside),
        Counter(t for tokens in corpus.values() for t in tokens),
    )
    rows, reach, size = {}, seen.total(), whole.total()
    for token, times in seen.items():
        own, expected = whole[token], reach * whole[token] / size
        cells = [(times, reach, own), (reach - times, reach, size - own), (own - times, size - reach, own)]
        cells.append((size - reach - own + times, size - reach, size - own))
        likelihood = 2 * sum(cell * math.log(cell * size / (row * column)) for cell, row, column in cells if cell)
        dice = 14 + math.log2(2 * times / (len(found) + own))
        rows[token] = (times, math.log2(times / expected), likelihood, (times - expected) / times**0.5, dice)
    return rows
