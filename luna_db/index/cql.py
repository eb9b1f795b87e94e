"""Read the Corpus Query Language: the common core of CWB, Sketch Engine and BlackLab."""

import re
from functools import cache
from typing import Any
from unicodedata import normalize

import duckdb
from lark import Lark, Token, Tree, UnexpectedInput

from luna_db.errors import LunaError
from luna_db.index import query as form
from luna_db.index.query import ANY, WORD, All, Not, Query, Repeat, Value
from luna_db.store.session import Session
from luna_db.store.statements import identifier

GRAMMAR = r"""
    ?start: choice ";"?
    ?choice: sequence ("|" sequence)*
    ?sequence: repeat+
    ?repeat: item REPEAT?
    ?item: value | "[" some "]" | "[" "]" -> any | "(" choice ")"
    ?some: all ("|" all)*
    ?all: test ("&" test)*
    ?test: NAME "=" value -> equal | NAME "!=" value -> unequal | "!" test -> negated | "(" some ")"
    value: STRING FLAGS?

    REPEAT: /[?*+]|\{\s*(\d{1,9}\s*(,\s*\d{0,9})?|,\s*\d{1,9})\s*\}/
    STRING: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|“(\\.|[^”\\])*”/s
    FLAGS: /%\w*/
    NAME: /[^\W\d]\w*/
    %ignore /\s+/
"""
_LONGEST, _DEEPEST = 100_000, 60
_MEANING = {"STRING": "a word in quotes", "NAME": "an attribute", "REPEAT": "a repeat such as + or {0,2}"}
_SIGNS = {"LSQB": "[", "RSQB": "]", "LPAR": "(", "RPAR": ")", "EQUAL": "=", "AMPERSAND": "&", "VBAR": "|"}
# In RE2 these know only ASCII.
_CLASSES = {"w": r"\pL\pM\pN_", "d": r"\p{Nd}"}


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr")


def parse(session: Session, text: str, *, ignore_case: bool) -> Query:
    if len(text) > _LONGEST:
        raise LunaError(f"a query can have {_LONGEST:,} characters, and this has more. Shorten it.")
    reading = _Reading(session, normalize("NFC", text), ignore_case)
    try:
        tree = _parser().parse(reading.text)
    except UnexpectedInput as error:
        expected = getattr(error, "accepts", None) or getattr(error, "allowed", None) or getattr(error, "expected", ())
        wanted = " or ".join(name for key, name in (_MEANING | _SIGNS).items() if key in expected) or "the end"
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        place = len(reading.text) if at_end else error.pos_in_stream or 0
        opens = reading.text[place : place + 1] in ('"', "'") and "STRING" in expected
        raise reading.error(place, "this quote is never closed" if opens else f"expected {wanted}") from None
    return form.bounded(reading.query(tree, 0))


class _Reading:
    def __init__(self, session: Session, text: str, ignore_case: bool) -> None:
        self._session, self.text, self._ignore_case = session, text, ignore_case

    def error(self, place: int, cause: str) -> LunaError:
        marked = f"{'…' * (place > 40)}{self.text[max(place - 40, 0) : place]}▶{self.text[place : place + 30]}"
        return LunaError(f"at character {place + 1} of the query, {marked} : {cause}.")

    def query(self, tree: Any, depth: int) -> Any:
        if depth > _DEEPEST:
            raise LunaError(f"the query nests more than {_DEEPEST} levels deep, which is the limit. Flatten it.")
        if tree.data == "value":
            return self._value(WORD, *tree.children)
        if tree.data in ("equal", "unequal"):
            name, value = tree.children
            test = self._value(self._attribute(name), *value.children)
            return test if tree.data == "equal" else Not(test)
        parts = [self.query(child, depth + 1) for child in tree.children if isinstance(child, Tree)]
        match tree.data:
            case "repeat":
                return Repeat(parts[0], *self._counts(tree.children[1]))
            case "choice" | "sequence":
                return (form.choice if tree.data == "choice" else form.sequence)(parts)
            case "some" | "all":
                return form.some(parts) if tree.data == "some" else All(tuple(parts))
        return Not(parts[0]) if tree.data == "negated" else ANY

    def _attribute(self, name: Token) -> str:
        known = [WORD, *self._session.settings.attributes]
        if name.lower() not in known:
            raise self.error(name.start_pos or 0, f"there is no attribute {name}. This file has {', '.join(known)}")
        return name.lower()

    def _counts(self, sign: Token) -> tuple[int, int | None]:
        low, comma, high = {"?": "0,1", "*": "0,", "+": "1,"}.get(sign, re.sub(r"[{}\s]", "", sign)).partition(",")
        least = int(low or 0)
        most = int(high) if high else None if comma else least
        if most is not None and most < least:
            raise self.error(sign.start_pos or 0, "the smaller count must come first")
        return least, most

    def _value(self, attribute: str, quoted: Token, flags: Token | None = None) -> Value:
        if flags not in (None, "%c"):
            raise self.error(flags.start_pos or 0, "the only flag is %c, for any letter case")
        settings, text = self._session.settings, quoted[1:-1]
        any_case = bool(flags) or self._ignore_case or (attribute == WORD and settings.lowercase)
        if attribute == WORD:  # spelled as the tokens are
            text = text.translate(str.maketrans(dict(settings.rule.letters)))
        if re.fullmatch(r"(?:[^][\\.^$*+?(){}|]|\\[^\w])*", text):
            return Value(attribute, (re.sub(r"(?s)\\(.)", r"\1", text),), any_case=any_case)
        self._require_meant(attribute, quoted, asked_for_any_case=bool(flags) or self._ignore_case)
        try:
            self._session.value("SELECT regexp_full_match('', ?)", [text])
        except duckdb.Error as error:
            cause = str(error).removeprefix("Invalid Input Error: ")[:100]
            remedy = "Put a backslash before a sign that stands for itself"
            raise self.error(
                quoted.start_pos or 0, f"this is no regular expression of RE2's ({cause}). {remedy}"
            ) from None
        return Value(attribute, (_widened(text),), regex=True, any_case=any_case)

    def _require_meant(self, attribute: str, quoted: Token, *, asked_for_any_case: bool) -> None:
        """Two regular expressions that would quietly match something else."""
        text, at = quoted[1:-1], quoted.start_pos or 0
        capitals = re.search(r"A-Z|\\p\{Lu|:upper:", text) and "a-z" not in text
        if capitals and attribute == WORD and self._session.settings.lowercase and not asked_for_any_case:
            raise self.error(at, "this file was built with --lowercase, so it has no capitals to find")
        if attribute != WORD and re.fullmatch(r"\w+\$", text):
            types = identifier(f"types_{attribute}")
            if self._session.value(f"SELECT count(*) FROM _luna.{types} WHERE token = ?", [text]):
                raise self.error(at, f'$ marks the end in a regular expression. For that tag, write "{text[:-1]}\\$"')


def _widened(regex: str) -> str:
    r"""With \w and \d for every script."""

    def inside(found: re.Match[str]) -> str:
        return _CLASSES.get(found[1], found[0])

    def outside(found: re.Match[str]) -> str:
        if found[1] is None:
            return re.sub(r"(?s)\\(.)", inside, found[0])
        wide = _CLASSES.get(found[1].lower())
        return f"[{'^' * found[1].isupper()}{wide}]" if wide else found[0]

    return re.sub(r"(?s)\\(.)|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*+\]", outside, regex)
