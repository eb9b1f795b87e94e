"""How a token is spelled as a word of an ARPA file, or of a file of vectors."""

import re

START, END, UNKNOWN_WORD = "<s>", "</s>", "<unk>"
# Whitespace and controls would end a word, and KenLM reserves a few words. An escape is itself escaped.
_UNSAFE = r"[\s\0-\x1f\x7f]|<(?=U\+[0-9A-F]{4}>)"
_ESCAPED = {False: re.compile(_UNSAFE), True: re.compile(_UNSAFE + r"|^<(?=(?:/?s|unk|UNK)>\Z)")}


def escape(token: str, *, reserved: bool = True) -> str:
    return _ESCAPED[reserved].sub(lambda found: f"<U+{ord(found[0]):04X}>", token)


def unescape(word: str) -> str:
    return re.sub(r"<U\+((?!D[89A-F])[0-9A-F]{4})>", lambda found: chr(int(found[1], 16)), word)
