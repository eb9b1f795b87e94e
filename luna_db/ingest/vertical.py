"""Read the vertical files of CWB and Sketch Engine: a token a line, with its attributes after tabs, between tags."""

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from itertools import chain

from luna_db.display import plural
from luna_db.errors import LunaError
from luna_db.ingest.annotated import Sentence, blocks, column_name, numbered_lines
from luna_db.ingest.documents import Block
from luna_db.ingest.text import Text

_TAG = re.compile(r"\s*<(/?)([^\W\d][\w:.-]*)((?:\s+[\w:.-]+\s*=.*?)?)\s*(/?)>\s*")
_PAIR = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITY = re.compile(r"&(lt|gt|amp|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_SENTENCES, _TEXTS = ("s", "sentence"), ("text", "doc")
_MOST_TOKENS = 2_000_000


def read_vertical(text: Text) -> Iterator[Block]:
    names = _names(text)
    return blocks(text, f"vertical, with {', '.join(['word', *names])}", names, _sentences(text, len(names) + 1))


def _names(text: Text) -> list[str]:
    """The columns after the word. Few files name them, so failing `--attribute`, the lemma is the one like the word."""
    if declared := re.search(r"<!-- *#vrt positional-attributes: *\S+(.*?)-->", text.start):
        return list(map(column_name, declared[1].split()))
    lines = text.start.casefold().split("\n")[: -1 if len(text.start) > 16_000 else None]
    rows = [line.rstrip().split("\t") for line in lines if line.strip() and not _is_markup(line)]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 1
    spaced = {len(row[0].split()) for row in rows}
    if width == 1 and len(rows) > 1 and len(spaced) == 1 and spaced != {1}:
        raise LunaError(f"{text.file.name} seems to have spaces between its columns. Put tabs there.")
    words, *columns = list(zip(*(row for row in rows if len(row) == width), strict=True)) or [()]
    alike = [sum(map(str.__eq__, words, column)) for column in columns]
    guessed = [f"column_{number}" for number in range(2, len(columns) + 2)]
    if columns and max(alike) > len(words) / 4:
        guessed[alike.index(max(alike))] = "lemma"
    for place in [place for place, name in enumerate(guessed) if name != "lemma"][:1]:
        guessed[place] = "pos"
    if not (given := list(text.options.attributes)):
        text.account.hints += [
            "the columns were named by a guess. To name them, give --attribute for each, in order."
        ] * bool(guessed)
        return guessed
    # Names that came with earlier inputs fit only if the lemmas are in the same place.
    earlier, lemmas = text.options.earlier_attributes, ([name == "lemma" for name in one] for one in (given, guessed))
    if len(given) != len(guessed) or (earlier and next(lemmas) != next(lemmas)):
        raise LunaError(
            f"after the word, {text.file.name} seems to have {', '.join(guessed) or 'no column'}, and not "
            f"{', '.join(given)}. Name each of its columns in order, with {'--attribute or ' * (not earlier)}"
            f"a first line such as <!-- #vrt positional-attributes: word {' '.join(given)} -->"
        )
    return given


def _is_markup(line: str) -> bool:
    return "<" in line and bool(_TAG.fullmatch(line) or re.fullmatch(r"\s*<[?!].*>\s*", line))


def _sentences(text: Text, width: int) -> Iterator[Sentence]:
    """Outside a sentence's tags, any other tag or a blank line ends a document."""
    sentence, surface, in_sentence = Sentence(), list[str](), False
    opened: dict[str, dict[str, str]] = {}
    for number, line in chain(numbered_lines(text), [(0, "</text>")]):
        if line.strip() and not _is_markup(line):
            cells = line.strip(" ").split("\t")
            if len(cells) < width or any(cells[width:]):
                raise LunaError(
                    f"{text.file.name}, line {number}, has {plural(len(cells), 'column')}, and others have {width}. "
                    "Mend it, or read it with --input-format text."
                )
            sentence.rows.append(cells := list(map(_unescaped, cells[:width])) if "&" in line else cells[:width])
            surface += cells[0], " "
            if len(sentence.rows) > _MOST_TOKENS:
                raise LunaError(
                    f"{text.file.name} has {_MOST_TOKENS:,} tokens in a row, the limit. Mark its sentences."
                )
            continue
        closes, name, pairs, empty = (
            tag.groups() if (tag := _TAG.fullmatch(line)) else ("", "", "", "/" * bool(line.strip()))
        )
        if (name := name.lower()) == "g":  # glue
            surface[-1:] = [""]
        if empty or name == "g" or (in_sentence and name not in (*_SENTENCES, *_TEXTS)):
            continue
        if sentence.rows:
            sentence.text, sentence.about = (
                "".join(surface),
                {k: v for about in opened.values() for k, v in about.items()},
            )
            yield sentence
        sentence, surface, in_sentence = Sentence(), [], name in _SENTENCES and not closes
        opened.pop(name, None)
        if name and not closes:
            opened[name] = {_column(name, key): _unescaped("".join(value)) for key, *value in _PAIR.findall(pairs)}


def _column(tag: str, key: str) -> str:
    """A text's attributes keep their names, and the ids are named as in CoNLL-U."""
    if key.lower() == "id":
        tag = "text" if tag in _TEXTS else "sent" if tag in _SENTENCES else "paragraph" if tag == "p" else tag
    return column_name(key if tag in _TEXTS and key.lower() != "id" else f"{tag}_{key}")


def _unescaped(cell: str) -> str:
    return _ENTITY.sub(lambda found: unescape(found[0]), cell)
