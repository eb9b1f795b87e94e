"""Choose a table's text column, and name the others."""

from collections.abc import Iterable, Sequence

from luna_db.errors import LunaError
from luna_db.ingest.options import ReadOptions

USUAL_NAMES = ("text", "document", "content", "body", "review", "sentence", "story")
LIST_NAMES = ("phrase", "phrases", "ngram", "word", "words", "term", "terms", "token")
OUR_NAMES = ("doc_id", "text", "source")


def plain_name(name: str) -> str:
    return name.strip().lower()


def wanted_names(options: ReadOptions) -> set[str]:
    return set(map(plain_name, options.text_columns or _usual_names(options)))


def _usual_names(options: ReadOptions) -> tuple[str, ...]:
    return (*LIST_NAMES, *USUAL_NAMES) if options.a_list else USUAL_NAMES


def text_places(names: Sequence[str], options: ReadOptions, source: str) -> list[int]:
    """Where the text is among a table's columns."""
    plain = list(map(plain_name, names))
    listed = ", ".join(name[:40] or "(no name)" for name in names[:30]) + (", …" if len(names) > 30 else "")
    places = []
    for name in options.text_columns:
        if plain_name(name) not in plain:
            raise LunaError(f"{source} has no column {name}. Its columns are {listed}; choose with --text-column.")
        places.append(names.index(name) if name in names else plain.index(plain_name(name)))
    if places:
        return list(dict.fromkeys(places))
    for name in _usual_names(options):
        if name in plain:
            return [plain.index(name)]
    if len(names) == 1:
        return [0]
    raise LunaError(f"{source} has no text column. Its columns are {listed}; choose one with --text-column.")


def joined(columns: Sequence[Sequence[str | None]]) -> Sequence[str | None]:
    """A row with several text columns is one document, with a line end between them."""
    if len(columns) == 1:
        return columns[0]
    return ["\n".join(filter(None, (cell.strip() for cell in row if cell))) for row in zip(*columns, strict=True)]


def distinct_names(
    names: Iterable[tuple[int, str]], renamed: dict[str, str], reserved: Sequence[str] = OUR_NAMES
) -> list[str]:
    """Names that differ, in any letter case, from ours and each other. Changes are noted in `renamed`."""
    given = [(name.strip().replace("\0", ""), place) for place, name in names]
    in_use = {name.lower() for name, _ in given}
    taken = set(reserved)
    chosen = []
    for name, place in given:
        stem = f"input_{name}" if name.lower() in reserved else name or f"column_{place + 1}"
        new, number = stem, 1
        while new.lower() in taken or (new != name and new.lower() in in_use):
            number += 1
            new = f"{stem}_{number}"
        if new != name:
            renamed[name or f"column {place + 1}"] = new
        taken.add(new.lower())
        chosen.append(new)
    return chosen
