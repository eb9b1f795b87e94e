"""Choose a table's text column, and name the others."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from luna_db.errors import LunaError
from luna_db.ingest.options import ReadOptions
from luna_db.settings import FILE, FORM

Place = TypeVar("Place")
USUAL_NAMES = ("text", "document", "content", "body", "review", "sentence", "story")
LIST_NAMES = ("phrase", "phrases", "ngram", "word", "words", "term", "terms", "token")
FILE_NAMES = ("file", "filename", "file_name", "file name", "path", "source", "name", "document", "id")
OUR_NAMES = ("doc_id", "text", FILE, FORM)


def plain_name(name: str) -> str:
    return name.strip().lower()


def wanted_names(options: ReadOptions) -> set[str]:
    """Names that show a row to be a table's header."""
    earlier = [name for names in options.earlier_texts for name in names]
    return set(map(plain_name, options.text_columns or [*earlier, *usual_names(options)]))


def usual_names(options: ReadOptions) -> tuple[str, ...]:
    return FILE_NAMES if options.a_sheet else (*LIST_NAMES, *USUAL_NAMES) if options.a_list else USUAL_NAMES


def text_places(names: Sequence[str], options: ReadOptions, source: str) -> list[int]:
    """Where the text is among a flat table's columns."""
    plain = list(map(plain_name, names))

    def place(name: str) -> int | None:
        return (
            names.index(name) if name in names else plain.index(plain_name(name)) if plain_name(name) in plain else None
        )

    def guess() -> list[int]:
        return [plain.index(name) for name in usual_names(options) if name in plain][:1] or [0] * (len(names) == 1)

    return choose_text(place, guess, names.__getitem__, names, options, source)


def choose_text(
    find: Callable[[str], Place | None],
    guess: Callable[[], list[Place]],
    name_of: Callable[[Place], str],
    names: Iterable[str],
    options: ReadOptions,
    source: str,
) -> list[Place]:
    """The columns that the user names; failing that, those that the corpus was built from; failing that, a guess."""
    if options.a_sheet:
        return []
    for wanted in [options.text_columns] if options.text_columns else options.earlier_texts:
        found = list(map(find, wanted))
        if None not in found:
            return [place for place in dict.fromkeys(found) if place is not None]
    if not options.text_columns and len(guessed := guess()) == 1:
        name = plain_name(name_of(guessed[0]))
        if {name, f"input_{name}"} & set(map(plain_name, options.earlier_columns)):
            raise LunaError(
                f"{source} has its text in {name}, which this corpus keeps as another column. "
                "Name the text with --text-column."
            )
        return guessed
    shown = [name[:40] or "(no name)" for name in islice(names, 31)]
    listed = ", ".join(shown[:30]) + ", …" * (len(shown) > 30)
    if options.text_columns:
        missing = options.text_columns[found.index(None)]
        raise LunaError(f"{source} has no column {missing}. Its columns are {listed}; choose with --text-column.")
    if guessed:
        listed = ", ".join(map(name_of, guessed[:30]))
        raise LunaError(f"{source} has text in several places: {listed}. Choose one with --text-column.")
    raise LunaError(f"{source} has no text column. Its columns are {listed}; choose one with --text-column.")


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
