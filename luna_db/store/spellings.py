"""The ways in which people write numbers, dates and times, as SQL that reads a cell or gives NULL.

A spelling applies to a column only if it reads every cell, so no value is guessed at on its own.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from luna_db.store.session import Session
from luna_db.store.statements import literal, statement

NUMBERS = ("decimal-point", "decimal-comma")
DATES = ("dmy", "mdy")
# What tables hold in place of a number or a date.
NO_VALUE = r"(?i:|n\.?a\.?|<na>|#?n/a|nan|nat|null|none|nil|\\N|[-–—?.]+|#(div/0!|value!|ref!|name\?|num!|null!))"
_ALWAYS_CLEAR = "'%Y %m %d', '%Y %b %d', '%Y %B %d'"


def cell(value: str) -> str:
    """SQL for a value without its padding, or NULL if it only marks that there is none."""
    return f"CASE WHEN NOT regexp_full_match(trim({value}), {literal(NO_VALUE)}) THEN trim({value}) END"


@dataclass(frozen=True)
class Reading:
    """`sql` gives a value of the type `kind` from the text `cell`."""

    spelling: str | None
    kind: str
    sql: str

    def of(self, value: str) -> str:
        return f"list_transform([{cell(value)}], lambda cell: {self.sql})[1]"


def readings(spelling: str, *, told: bool = False) -> Iterator[Reading]:
    """A spelling's types, narrowest first. One that the user has `told` also reads 15/01/23, $5 and 007."""
    if spelling in NUMBERS:
        point, thousands = ".," if spelling == "decimal-point" else ",."
        bare = r"regexp_replace(cell, '\pZ?[\p{Sc}%]\pZ?', '').regexp_replace('^0+(\d)', '\1')" if told else "cell"
        number = statement("cells/number", cell=bare, point=point, thousands=f"{thousands} ''")
        whole = "CASE WHEN TRY_CAST(number AS DOUBLE) % 1 = 0 THEN TRY_CAST(number AS BIGINT) END"
        # So many digits are an id, which rounding would spoil.
        real = r"CASE WHEN NOT regexp_full_match(number, '[-+]?\d{16,}') THEN TRY_CAST(number AS DOUBLE) END"
        for kind, value in ("BIGINT", whole), ("DOUBLE", real):
            yield Reading(spelling, kind, f"list_transform([{number}], lambda number: {value})[1]")
    elif spelling in DATES:
        days = ["%d %b", "%d %B", "%b %d", "%B %d", "%d %m" if spelling == "dmy" else "%m %d"]
        formats = [f"'{day} {year}'" for year in ["%y"] * told + ["%Y"] for day in days]
        moment = statement(
            "cells/moment",
            cell="cell",
            short_year=r"|\d\d" * told,
            day_formats=", ".join([*formats, _ALWAYS_CLEAR]),
            clock=statement("cells/clock", cell="parts.clock"),
        )
        day = "CASE WHEN moment = moment::DATE THEN moment::DATE END"
        yield Reading(spelling, "DATE", f"list_transform([{moment}], lambda moment: {day})[1]")
        yield Reading(spelling, "TIMESTAMP", moment)
    elif spelling == "clock":
        yield Reading(None, "TIME", statement("cells/clock", cell="cell"))
    else:
        yield Reading(None, "BOOLEAN", "CASE lower(cell) WHEN 'true' THEN true WHEN 'false' THEN false END")


class Cells:
    """The values of a query's one column of text, without those that mark a gap."""

    def __init__(self, session: Session, values: str) -> None:
        self._session = session
        self.rows = f"FROM (SELECT {cell('#1')} AS cell FROM ({values})) WHERE cell IS NOT NULL"

    def first(self, test: str = "true") -> str | None:
        rows = self._session.rows(f"{self.rows} AND ({test}) LIMIT 1")
        return rows[0][0] if rows else None

    def matching(self, pattern: str) -> str | None:
        return self.first(f"regexp_matches(cell, {literal(pattern)})")

    def misfit(self, reading: Reading) -> str | None:
        return self.first(f"({reading.sql}) IS NULL")

    def read_as(self, spelling: str, *, told: bool = False) -> Reading | None:
        fitting = (one for one in readings(spelling, told=told) if self.misfit(one) is None)
        return next(fitting, None)

    def possible(self) -> list[Reading]:
        """Each way to read all the cells. If rival spellings agree on them, there is one, with no spelling."""
        rivals = likely_spellings(self.first() or "")
        found = list(filter(None, map(self.read_as, rivals[:1])))
        # Rivals agree unless a number has a separator, or a date opens with two short numbers.
        if rivals[1:] and self.matching(r"[.,．，]" if rivals == NUMBERS else r"^\D*\d\d?\D+\d\d?\D"):
            found += filter(None, [self.read_as(rivals[1])])
            if len(found) < 2 or self.disputed(*found):
                return found
        return [replace(one, spelling=None) for one in found[:1]]

    def stray(self, spellings: tuple[str, ...]) -> str | None:
        """A cell that no spelling reads, or else one that breaks with the first spelling."""
        widest = [[*readings(spelling)][-1] for spelling in spellings]
        return self.first(" AND ".join(f"({one.sql}) IS NULL" for one in widest)) or self.misfit(widest[0])

    def disputed(self, one: Reading, other: Reading) -> str | None:
        return self.first(f"({one.sql}) <> ({other.sql})")

    def twins(self, reading: Reading) -> tuple[str, str] | None:
        """Two cells such as 1.1 and 1.10, which are one number and two versions."""
        if reading.kind != "DOUBLE":
            return None
        pairs = self._session.rows(
            f"SELECT min(cell), max(cell) FROM ({self.rows} AND regexp_full_match(cell, '\\d+\\.\\d+')) "
            "GROUP BY rtrim(cell, '0') HAVING min(cell) <> max(cell) ORDER BY 1 LIMIT 1"
        )
        return pairs[0] if pairs else None


def likely_spellings(sample: str) -> tuple[str, ...]:
    """The spellings that are worth a query, judging by one cell."""
    if sample.lower() in ("true", "false"):
        return ("truth",)
    if re.match(r"\d\d?:\d\d", sample):
        return ("clock",)
    if re.match(r"[^:]*(\d[-/年년]|\.\s?\d\d?\.|[^\W\d]{3}.*\d|\d.*[^\W\d]{3})", sample) and len(sample) < 60:
        return DATES
    return NUMBERS if re.fullmatch(r"(?i)[-+−－(]?([\d.,．，'’\s]+(e[-+]?\d+)?|inf(inity)?)[-)]?", sample) else ()
