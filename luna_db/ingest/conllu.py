"""Read CoNLL-U, the format of Universal Dependencies. The tokens are its words, without ranges and empty nodes."""

import re
from collections.abc import Iterator
from itertools import chain

from luna_db.errors import LunaError
from luna_db.ingest.annotated import Sentence, blocks, column_name, numbered_lines
from luna_db.ingest.documents import Block
from luna_db.ingest.text import Text

_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
_COMMENT = re.compile(r"#\s*([\w:. \[\]-]{1,40}?)\s*(?:=\s*(.*?))?\s*")
# What opens a text or a paragraph, and the column for its id.
_OPENINGS = {"newdoc": "text_id", "newpar": "paragraph_id"}


def read_conllu(text: Text) -> Iterator[Block]:
    declared = re.match(r"# *global\.columns *= *(.*)", text.start)
    names = [
        {"upos": "pos"}.get(name, name) for name in map(column_name, (declared[1] if declared else _COLUMNS).split())
    ]
    if names[:2] != ["id", "form"]:
        raise LunaError(f"the global.columns of {text.file.name} must start with ID FORM. Put those first.")
    return blocks(text, "CoNLL-U", names[2:], _sentences(text, names))


def _sentences(text: Text, names: list[str]) -> Iterator[Sentence]:
    sentence, carried, surface, covered = Sentence(), dict[str, str](), list[str](), 0
    for number, line in chain(numbered_lines(text), [(0, "")]):
        cells = line.rstrip(" ").split("\t")
        if line[:1] == "#" or not line.strip() or (cells[0].partition("-")[0] == "1" and sentence.rows):
            if sentence.rows:
                sentence.text, sentence.about = sentence.text or "".join(surface), carried | sentence.about
                yield sentence
                sentence, surface, covered = Sentence(), [], 0
            if line[:1] == "#" or not line.strip():
                _note(line, sentence, carried)
                continue
        if len(cells) != len(names):
            cells = line.rstrip().split("\t")
        place, is_word = len(sentence.rows) + 1, cells[0].isdigit()
        if len(cells) != len(names) or not (cells[0] == str(place) or re.fullmatch(r"\d+[-.]\d+", cells[0])):
            fault = (
                f"{len(cells)} of the {len(names)} columns, which tabs part"
                if len(cells) != len(names)
                else f"the id {cells[0][:20]!r} where {place} is due"
            )
            raise LunaError(
                f"{text.file.name}, line {number}, has {fault}. Mend it, or read it with --input-format text."
            )
        # A range spells the words that it covers, as "du" does "de le".
        if "-" in cells[0] or (is_word and place > covered):
            surface.append(cells[1] + " " * ("SpaceAfter=No" not in line))
            covered = int(cells[0].rpartition("-")[2])
        if is_word:
            sentence.rows.append(cells[1:])


def _note(line: str, sentence: Sentence, carried: dict[str, str]) -> None:
    """What is said of a text or a paragraph is `carried` down to its sentences."""
    if not (found := _COMMENT.fullmatch(line)):
        return
    opening, _, rest = (key := column_name(found[1])).partition("_")
    if opening in _OPENINGS and rest in ("", "id"):
        for name in list(carried) if opening == "newdoc" else ():
            del carried[name]
        carried[_OPENINGS[opening]] = found[2] or ""
    elif found[2] is None or opening in ("global", ""):
        return
    elif key == "text":
        sentence.text = found[2]
    elif opening == "newdoc" or found[1].startswith("meta::"):
        carried[rest] = found[2]
    else:
        sentence.about[key] = found[2]
