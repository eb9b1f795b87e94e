"""The words that an audit compares: the same whatever a text's case, punctuation or spacing, and a file's unit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from unicodedata import category, normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.arrays import Ints, running_totals
from luna_db.rule import Rule
from luna_db.settings import Settings
from luna_db.store.session import Session
from luna_db.tokens import encoding
from luna_db.tokens.encoding import Encoded
from luna_db.tokens.widths import Widths

# At either end of a piece, these are never part of a word.
_EDGES = "!\"'()*,-.:;?[]_‘’“”—"


def word_session(session: Session) -> Session:
    """A connection to the same file whose macros cut by today's `word` rule, and take a URL apart."""
    rule = Rule.of("word")
    return session.sibling(Settings(rule=replace(rule, letters=(*rule.letters, ("://", " ")))))


class Words:
    """As much of a `Tokenizer` as comparing needs. The session is a `word_session`, or a sibling of one."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def encode(self, texts: pa.Array) -> Encoded:
        return encoding.by_pattern(self._session, texts, _encode)

    def places(
        self, texts: list[str], types: Sequence[str], codes: Ints, firsts: Ints, lasts: Ints
    ) -> tuple[Ints, Ints]:
        widths = Widths(_width, clings=lambda letter: category(letter)[0] == "M")
        return widths.of_runs(texts, widths.of_each(types).take(codes), firsts, lasts)

    def unspaced(self, encoded: Encoded) -> Ints:
        """Whether each text is mostly in a script without spaces."""
        alone = pc.match_substring_regex(encoded.tokens, self._session.settings.rule.alone).to_numpy(False)
        characters = np.diff(running_totals(alone.astype(np.int64)[encoded.codes])[encoded.offsets])
        return np.asarray(2 * characters > encoded.lengths)


def _encode(session: Session, texts: pa.Array) -> Encoded:
    """Nearly every piece is a word once it is trimmed. Only the others are cut by the rule."""
    pieces = encoding.at_spaces(texts)
    bare = _each(pc.utf8_trim(pc.ascii_lower(pieces.tokens), _EDGES))
    plain = pc.ascii_is_alpha(bare.tokens).to_numpy(False)
    odd = [normalize("NFKC", piece) for piece in bare.tokens.filter(~plain).to_numpy(False)]
    tokens = encoding.by_pattern(session, pa.array(odd, pa.string()))
    folded = _each(pa.array(map(_folded, tokens.tokens.to_numpy(False)), pa.string()))
    words = encoding.joined([_each(bare.tokens.filter(plain)), tokens.through(folded)])
    places = (~plain).argsort(kind="stable").argsort()
    return pieces.through(replace(bare, codes=places[bare.codes]).through(words))


def _each(strings: pa.Array) -> Encoded:
    """Texts of one token, or of none where a string is empty."""
    filled = pc.binary_length(strings).to_numpy() > 0
    coded = strings.filter(filled).dictionary_encode()
    return Encoded(coded.dictionary, coded.indices.to_numpy(), running_totals(filled.astype(np.int64)))


def _folded(token: str) -> str:
    if token.isascii() and token.isalnum():
        return token.lower()
    # By way of capitals, and without the dot of İ, Turkish folds alike too. Unicode takes ʼ for a letter.
    word = normalize("NFKC", token.upper().casefold().replace("i\u0307", "i")).replace("ʼ", "")
    if word.isalnum():
        return word
    word = "".join(letter for letter in word if category(letter)[0] in "LMN")
    return word if any(map(str.isalnum, word)) else ""


@cache
def _width(letter: str) -> int:
    return sum(map(str.isalnum, normalize("NFKD", _folded(normalize("NFKC", letter)))))
