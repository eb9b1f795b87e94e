"""Slow, plain implementations that expected values come from. Nothing here imports the package."""

import random
import re
import unicodedata
from collections import Counter

UNITS = ["word", "whitespace", "char", "byte"]
JOINERS = "\u200c\u200d"
INVISIBLE = "\u00ad\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufe0e\ufe0f\ufeff"
ELIDED = "l d j m n s t c qu jusqu lorsqu puisqu quoiqu un dell all nell sull dall coll quell quest".split()  # noqa: SIM905
# Of the scripts without spaces, the tests use only Han and kana.
ALONE = "[\u3041-\u3096\u4e00-\u9fff][\u0300-\u036f]*"

PIECES = [
    *"aabbcABΣς019",
    *"    \n\t\r\x0b\x1c\x85\u00a0\u2028\u3000",
    *".,'\"’“-\\<>\0\x1b\u00ad\u200c\u200d\ufeff\u0301",
    *["é", "e\u0301", "달빛", "\u1103\u1161\u11af", "कि", "月", "❤️", "👍🏽", "👩\u200d🚀", "3.14", "<s>", "\\xED"],
    *["\u200b", "\u200f", "\ufb01", "l'", "🇪🇸"],
]


def random_documents(seed, documents=30, pieces=25):
    rng = random.Random(seed)
    alphabet = [*rng.sample(PIECES, rng.randint(3, len(PIECES))), "a", " "]
    return ["a"] + ["".join(rng.choices(alphabet, k=rng.randint(0, pieces))) for _ in range(documents)]


def normalise(text):
    while text[:1].isspace() or text[:1] == "\ufeff":
        text = text[1:]
    return unicodedata.normalize("NFC", text.rstrip().replace("\r\n", "\n").replace("\r", "\n"))


def tokenize(text, unit, lowercase=False):
    if lowercase:
        text = "".join(letter.lower() for letter in text)
    if unit == "byte":
        return [chr(byte) if byte < 128 else f"\\x{byte:02X}" for byte in text.encode()]
    if unit == "char":
        return list(text)
    if unit == "whitespace":
        return text.split()
    pieces = re.split(f"({ALONE})", _straight(text))
    return [token for piece in pieces for chunk in piece.split() for word in _words(chunk) for token in _elided(word)]


def _straight(text):
    ligatures = {0xFB00 + n: letters for n, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"])}
    return text.translate(str.maketrans("‘’“”\u200b", "''\"\" ", INVISIBLE) | ligatures)


def _elided(word):
    start, _, rest = word.partition("'")
    if start.lower() in ELIDED and rest and unicodedata.normalize("NFD", rest.lower())[0] in "aeiouyh":
        return [f"{start}'", rest]
    return [word]


def _words(chunk):
    def kind(at):
        return unicodedata.category(chunk[at])[0] if at < len(chunk) else "?"

    def skip(at, kinds):
        while kind(at) in kinds:
            at += 1
        return at

    def skip_marks(at):
        while kind(at) == "M" or "\U0001f3fb" <= chunk[at : at + 1] <= "\U0001f3ff":
            at += 1
        return at

    start = 0
    while start < len(chunk):
        if chunk[start] in JOINERS:
            start += 1
            continue
        end = digits = skip(start, "N")
        while end > start and chunk[end : end + 1] in (".", ",") and kind(end + 1) == "N":
            end = skip(end + 1, "N")
        if end == digits and kind(start) in "LN":
            end = skip(start, "LMN")
            while chunk[end : end + 1] in ("'", *JOINERS) and kind(end + 1) in "LMN":
                end = skip(end + 1, "LMN")
        elif re.match("[🇦-🇿]{2}", chunk[start:]):
            end = start + 2
        elif end == digits:
            end = skip_marks(start + 1)
            while chunk[end : end + 1] == "\u200d" and kind(end + 1) not in "LN?" and chunk[end + 1] not in JOINERS:
                end = skip_marks(end + 2)
        yield chunk[start:end]
        start = end


def token_lists(texts, unit, lowercase=False):
    return [tokenize(text, unit, lowercase) for text in map(normalise, texts) if text]


def ngrams(documents, n):
    return Counter(tuple(tokens[at : at + n]) for tokens in documents for at in range(len(tokens) - n + 1))


def padded(documents):
    return [[None, *tokens, None] for tokens in documents]


def followers(documents, context):
    """The row after a context, in which None is the start. None in the row is the end."""
    size = len(context)
    return Counter(
        tokens[at]
        for tokens in padded(documents)
        for at in range(max(size, 1), len(tokens))
        if tokens[at - size : at] == list(context)
    )


def ranked(row):
    total = row.total()
    order = sorted(row, key=lambda token: (-row[token], token is None, token))
    return [(token, row[token], row[token] / total) for token in order]


def chi_square_is_plausible(observed, probabilities):
    """Pearson's test at about the 0.1% level, with rare cells pooled."""
    assert set(observed) <= {token for token, probability in probabilities.items() if probability > 0}
    total = observed.total()
    seen, expected = Counter(), Counter()
    for token, probability in probabilities.items():
        cell = token if probability * total >= 5 else "\0rare"
        seen[cell] += observed[token]
        expected[cell] += probability * total
    statistic = sum((seen[cell] - mean) ** 2 / mean for cell, mean in expected.items() if mean)
    degrees = len(expected) - 1
    return statistic < degrees * (1 - 2 / (9 * degrees) + 3.09 * (2 / (9 * degrees)) ** 0.5) ** 3  # Wilson-Hilferty


def occurrences(sequence, wanted):
    """Where `wanted` starts in a list or a string, overlaps included."""
    return [at for at in range(len(sequence)) if wanted and sequence[at : at + len(wanted)] == wanted]


def plain(text, unit, lowercase):
    """Text as a substring search compares it."""
    text = "".join(letter.lower() for letter in text) if lowercase else text
    return _straight(text) if unit == "word" else text


def typed(phrase):
    """A phrase is normalised as a document is, but not trimmed."""
    return unicodedata.normalize("NFC", phrase.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def pairs(documents, window):
    return Counter(
        (token, later)
        for tokens in documents
        for at, token in enumerate(tokens)
        for later in tokens[at + 1 : at + 1 + window]
    )


def excerpts(seed, texts, how_many, longest):
    """Random stretches of some texts."""
    rng = random.Random(seed)
    starts = ((text, rng.randrange(len(text))) for text in rng.choices([text for text in texts if text], k=how_many))
    return [text[at : at + rng.randint(1, longest)] for text, at in starts]


def words(text):
    """What an audit compares."""
    tokens = tokenize(unicodedata.normalize("NFKC", text), "word")
    folded = (unicodedata.normalize("NFKC", token.casefold()) for token in tokens if any(map(str.isalnum, token)))
    return ["".join(letter for letter in word if unicodedata.category(letter)[0] in "LMN") for word in folded]


def runs(tokens, length):
    return [tuple(tokens[at : at + length]) for at in range(len(tokens) - length + 1)] if length else []


def run_scale(tokens):
    return 3 if 2 * sum(bool(re.match(ALONE, token)) for token in tokens) > len(tokens) else 1
