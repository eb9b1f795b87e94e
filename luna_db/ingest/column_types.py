"""Give each of the inputs' columns one type: the narrowest that holds all its values, or the one that the file has.

A column comes in shares, one for each layout of input. Those that are text are read together, by one spelling.
"""

import re
from dataclasses import dataclass

import duckdb
from duckdb.sqltypes import DuckDBPyType

from luna_db.display import NUMERIC
from luna_db.errors import LunaError
from luna_db.ingest.documents import Origin
from luna_db.store.session import Session
from luna_db.store.spellings import DATES, NUMBERS, Cells, Reading, readings
from luna_db.store.statements import identifier

NESTED = re.compile(r"JSON|.*\]|(STRUCT|MAP|UNION)\(.*", re.DOTALL)
# Types that DuckDB 1.4 cannot open, and what stands in for each.
_TOO_NEW = {"variant": "JSON", "geometry": "BLOB", "null": "VARCHAR", "type": "VARCHAR"}


@dataclass(frozen=True)
class Share:
    table: str
    name: str
    kind: DuckDBPyType
    # For cells that have no type yet, who wrote them. For any column, what `--column-type` says.
    origin: str | None = None
    told: str | None = None
    # Whether these rows are in the file already.
    kept: bool = False

    @property
    def is_text(self) -> bool:
        return str(self.kind) == "VARCHAR"


@dataclass(frozen=True)
class Choice:
    kind: str
    # How the shares that are text are read, if they are not simply cast.
    reading: Reading | None = None
    spelling: str | None = None

    def before_cast(self, share: Share) -> tuple[str, str]:
        """SQL for a share's values, and their type."""
        value = identifier(share.name)
        return (
            (self.reading.of(value), self.reading.kind) if self.reading and share.is_text else (value, str(share.kind))
        )

    def converted(self, share: Share) -> str:
        value, kind = self.before_cast(share)
        return f"to_json({value})" if self.kind == "JSON" != kind else f"CAST({value} AS {self.kind})"


def choose_type(session: Session, shares: list[Share], habit: str | None = None) -> Choice:
    """`habit` is the spelling that the column has had so far. It decides only what the values leave open."""
    told = next((share.told for share in shares if share.told), None)
    if told == "text":
        return Choice("VARCHAR", spelling=told)
    filled = [share for share in shares if _first(session, share, "true") is not None]
    # A column of text that has no value yet is free to take any type.
    kept = None if told else next((one for one in shares if one.kept and (one in filled or not one.is_text)), None)
    typed = [kept] if kept else [share for share in filled or shares if not share.is_text]
    kinds = [kind for share in typed for kind in _storable(session, share.kind)]
    texts = [share for share in filled if share.is_text]
    if kept and kinds[0] in ("VARCHAR", "JSON"):
        return Choice(kinds[0], spelling=habit)
    reading = None
    if texts and (told or any(map(_family, kinds)) or any(share.origin for share in texts)):
        reading = _read(session, texts, told, habit, kinds[0] if kinds else None, strict=bool(kept))
    if not kept:
        kinds = [*kinds, *([reading.kind] if reading else []), "DOUBLE", "TIMESTAMP"] if typed or reading else []
    choices = [Choice(kind, reading, told or (reading and reading.spelling) or habit) for kind in dict.fromkeys(kinds)]
    for choice in choices:
        if not (misfit := _misfit(session, filled, choice, any_cast=bool(kept))):
            return choice
    if kept or (told and choices):
        wider = "decimal-point" if _family(kinds[0]) == "number" else "dmy or mdy" if kinds[0] == "DATE" else None
        raise LunaError(
            f"the column {shares[0].name} is {kinds[0]}, and {misfit[0][:60]!r} does not fit. Mend it, or change the "
            f"column's type with --column-type {shares[0].name}={f'{wider}, or ' if wider else ''}text."
        )
    return Choice("JSON" if any(NESTED.fullmatch(str(share.kind)) for share in filled) else "VARCHAR")


def _read(
    session: Session, texts: list[Share], told: str | None, habit: str | None, beside: str | None, *, strict: bool
) -> Reading | None:
    """How to read some text, which may have to join values of the type `beside`."""
    name = texts[0].name
    cells = Cells(session, " UNION ALL ".join(f"SELECT {identifier(one.name)} FROM {one.table}" for one in texts))
    if cells.first() is None:
        return Reading(None, beside, f"NULL::{beside}") if beside else None
    if told:
        if reading := cells.read_as(told, told=True):
            return reading
        stray = cells.misfit([*readings(told, told=True)][-1])
        raise LunaError(f"--column-type {name}={told} cannot read {stray!r}. Mend that value, or use {name}=text.")
    found = cells.possible()
    if len(found) == 1:
        return None if not beside and _are_versions(cells, texts, found[0]) else found[0]
    if habit in (DATES if not found else [one.spelling for one in found]):
        return cells.read_as(str(habit), told=True)
    if found and found[0].spelling == NUMBERS[0] and _means_a_point(cells, texts):
        return found[0]
    if found and strict:
        raise LunaError(
            f"the column {name} has {cells.disputed(*found)}, which can be read in two ways. "
            f"Say which with --column-type {name}={' or '.join(str(one.spelling) for one in found)}."
        )
    if strict and (spellings := {"number": NUMBERS, "moment": DATES}.get(_family(beside or "") or "")):
        raise LunaError(
            f"the column {name} is {beside}, and {cells.stray(spellings)!r} does not fit. Mend it, or change the "
            f"column's type with --column-type {name}=text."
        )
    return None


def _are_versions(cells: Cells, texts: list[Share], reading: Reading) -> bool:
    return any(share.origin != Origin.PROGRAM for share in texts) and cells.twins(reading) is not None


def _means_a_point(cells: Cells, texts: list[Share]) -> bool:
    """Whether 1.234 is safe to take for a fraction. Beside 987, or between semicolons, it may be a thousand."""
    origins = {share.origin for share in texts}
    doubtful = "," if origins <= {Origin.PROGRAM, None} else ",|^[^.]*$"
    return Origin.SEMICOLONS not in origins and cells.matching(doubtful) is None


def _family(kind: str) -> str | None:
    if NUMERIC.match(kind.lower()) and not NESTED.fullmatch(kind):
        return "number"
    return "moment" if re.fullmatch(r"DATE|TIMESTAMP[\w ]*", kind) else kind if kind in ("TIME", "BOOLEAN") else None


def _first(session: Session, share: Share, test: str) -> str | None:
    name = identifier(share.name)
    rows = session.rows(f"SELECT {name}::VARCHAR FROM {share.table} WHERE {name} IS NOT NULL AND {test} LIMIT 1")
    return rows[0][0] if rows else None


def _misfit(session: Session, shares: list[Share], choice: Choice, *, any_cast: bool) -> list[str]:
    """A value that would not come back the same from the chosen type, if there is one."""
    for share in shares:
        value, kind = choice.before_cast(share)
        if kind == choice.kind:
            continue
        cast = f"TRY_CAST({value} AS {choice.kind})"
        same = f"TRY_CAST({cast} AS {kind}) IS NOT DISTINCT FROM {value} OR {cast}::VARCHAR = {value}::VARCHAR"
        related = (
            (_family(kind) and _family(kind) == _family(choice.kind))
            or choice.kind in _storable(session, share.kind)
            or (any_cast and not _family(choice.kind))
        )
        try:
            found = _first(session, share, f"({same if related else f'{value} IS NULL'}) IS NOT TRUE")
        except (duckdb.BinderException, duckdb.ConversionException):  # there is no such cast
            found = _first(session, share, "true")
        if found is not None:
            return [found]
    return []


def _storable(session: Session, kind: DuckDBPyType) -> list[str]:
    """Types that any client opens. An instant keeps its zone unless that would cost it its nanoseconds."""
    if re.search("TZ|TIME ZONE", str(kind)):
        session.run("SET TimeZone = 'UTC'")  # for casts between instants and plain times
    return [str(_older(kind, instant)) for instant in ("TIMESTAMPTZ", "TIMESTAMP_NS")]


def _older(kind: DuckDBPyType, instant: str) -> DuckDBPyType:
    if kind.id not in ("list", "array", "struct", "map", "union", "tuple"):
        stand_in = instant if str(kind) == "TIMESTAMPTZ_NS" else _TOO_NEW.get(kind.id)
        return DuckDBPyType(stand_in) if stand_in else kind
    parts = {name: _older(part, instant) for name, part in kind.children if isinstance(part, DuckDBPyType) and name}
    match kind.id:
        case "list" | "array":
            return duckdb.list_type(parts["child"])
        case "map":
            return duckdb.map_type(parts["key"], parts["value"])
        case "struct" | "union":
            return (duckdb.struct_type if kind.id == "struct" else duckdb.union_type)(parts)
    return DuckDBPyType("JSON")
