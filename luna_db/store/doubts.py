"""Tell when a column of text looks like dates or numbers, so that its order as text would mislead.

It is judged from the values, so it holds for any file, and for columns that a user added.
"""

import re
from dataclasses import dataclass

from luna_db.store.session import Session
from luna_db.store.spellings import DATES, NUMBERS, Cells
from luna_db.store.statements import identifier, literal

_DATE_FORMS = (
    r"\d{1,4}[-/.年년] ?\d\d?[-/.月월] ?\d{1,4}",
    r"\d\d?\pL*\.?[- /](\pL+ )?\pL{3,10}\.?[-, /]+(\pL+ )?\d{2,4}",  # in any language
    r"\pL{3,10}\.? \d\d?\pL*,? \d{4}",
    r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL*[-., ]+\d{4}",
    r"\d\d?/\d{4}|\d{4}-\d\d|\d\d?:\d\d",
)
_LOOKS = {
    "dates": rf"(\pL+\.?,? )?({'|'.join(_DATE_FORMS)})(([^\pL\d]|[T日일]).{{0,30}})?",
    "numbers": r"[-+−(\p{Sc} ]*[.,]?\d[\d.,'’\pZ]*([eE][-+]?\d+)?([-%)\p{Sc}]+| \pL{1,3})?",
}
_ISO = r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]00:?00)?)?)?)?"
# With 9 for each digit, the shapes whose values sort the same as text.
_SORTABLE = re.compile(r"\D?[9.,]+%?|9999\D99\D99[ T9:.]*|99:99[9:.]*")


@dataclass(frozen=True)
class Doubt:
    column: str
    looks: str
    cause: str
    remedy: str
    # If the values do sort rightly, the pattern that they share. A value of another pattern would not.
    pattern: str | None

    def __str__(self) -> str:
        return (
            f"{self.column} looks like {self.looks} but is text, because {self.cause}. Settle it in build or add "
            f"with --column-type {self.column}={self.remedy}."
        )


def doubt(session: Session, column: str) -> Doubt | None:
    """`column` is a column of text in the documents."""
    tables = session.settings.text_tables
    values = " UNION ALL BY NAME ".join(f"FROM {table}" for table in tables)
    values = f"SELECT left({identifier(column)}, 100) AS value FROM ({values}) WHERE value IS NOT NULL"
    cells = Cells(session, values)
    shares = ", ".join(f"avg(regexp_full_match(cell, {literal(looks)})::INTEGER)" for looks in _LOOKS.values())
    [measured] = session.rows(f"SELECT {shares} FROM ({cells.rows} LIMIT 10000)")
    looks = next((name for name, share in zip(_LOOKS, measured, strict=True) if (share or 0) >= 0.5), None)
    if looks is None:
        return None
    shape = r"regexp_replace(value, '\d', '9', 'g')"
    [(iso, least, most)] = session.rows(
        f"SELECT bool_and(regexp_full_match(value, '{_ISO}')), min({shape}), max({shape}) FROM ({values})"
    )
    pattern = re.escape(least).replace("9", r"\d") if least == most and _SORTABLE.fullmatch(least) else None
    return Doubt(column, looks, *_diagnosis(cells, looks), _ISO if iso else pattern)


def _diagnosis(cells: Cells, looks: str) -> tuple[str, str]:
    """Why the cells are text, and what `--column-type` can make of them."""
    spellings = DATES if looks == "dates" else NUMBERS
    either = f"{' or '.join(spellings)}, or text to keep it so"
    match cells.possible():
        case [one, other]:
            ways = "day first or month first" if looks == "dates" else "read with a decimal point or a decimal comma"
            return f"{cells.disputed(one, other)} may be {ways}", either
        case [one] if twins := cells.twins(one):
            return f"{twins[0]} and {twins[1]} would become one number", "decimal-point, or text to keep it so"
        case [one]:
            return "the input has it in quotes, or as text", f"{one.spelling or spellings[0]}, or text to keep it so"
    stray = cells.stray(spellings)
    if not any(cells.read_as(spelling, told=True) for spelling in spellings):
        return f"it holds {stray!r}", "text, or mend that value, or use TRY_CAST in the query"
    return f"{stray} {'gives no century' if looks == 'dates' else 'is more than a bare number'}", either
