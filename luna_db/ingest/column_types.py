"""Give each of an input's columns the narrowest type that changes none of its values.

`007` stays text, `1.50` keeps its zero, and a column that is a number in one file and a word in
another becomes text.
"""

import re
from dataclasses import dataclass

from luna_db.store.session import Session
from luna_db.store.statements import identifier

_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)")
_NESTED = re.compile(r"JSON|.*\]|(STRUCT|MAP|UNION)\(.*", re.DOTALL)


@dataclass(frozen=True)
class Column:
    """One input's share of a column. Its `kind` is None if it is the text of a delimited file."""

    table: str
    name: str
    kind: str | None


def choose_type(session: Session, shares: list[Column]) -> str:
    kinds = list(dict.fromkeys(share.kind for share in shares))
    if len(kinds) == 1 and kinds[0] is not None:
        return "VARCHAR" if kinds[0] == '"NULL"' else kinds[0]
    first = {share: _first_value(session, share) for share in shares}
    filled = [share for share in shares if first[share] is not None]
    candidates = [share.kind for share in filled if share.kind not in (None, "VARCHAR")]
    candidates += ["BIGINT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP"]
    for share in filled:
        if decimals := re.fullmatch(r"-?\d+\.(\d{1,17})", first[share] or ""):
            candidates.append(f"DECIMAL(18,{len(decimals[1])})")
    for kind in dict.fromkeys(candidates):
        if filled and kind and all(_fits(session, share, kind) for share in filled):
            return kind
    return "JSON" if any(_NESTED.fullmatch(share.kind or "") for share in filled) else "VARCHAR"


def _first_value(session: Session, share: Column) -> str | None:
    name = identifier(share.name)
    rows = session.connection.execute(
        f"SELECT {name}::VARCHAR FROM {share.table} WHERE {name} IS NOT NULL LIMIT 1"
    ).fetchall()
    return rows[0][0] if rows else None


def _fits(session: Session, share: Column, kind: str) -> bool:
    """Whether every value comes back the same from that type."""
    value = identifier(share.name)
    cast = f"TRY_CAST({value} AS {kind})"
    if share.kind == kind:
        return True
    if share.kind is None and not _NESTED.fullmatch(kind):
        spellings = {
            "DOUBLE": f"{value}, {value} || '.0'",
            "BOOLEAN": f"lower({value})",
            "TIMESTAMP": f"replace({value}, 'T', ' ')",
        }
        same = f"{cast}::VARCHAR IN ({spellings.get(kind, value)})"
    elif _NUMBER.fullmatch(share.kind or "") and _NUMBER.fullmatch(kind):
        same = f"TRY_CAST({cast} AS {share.kind}) = {value}"
    else:
        return False
    changed = f"SELECT 1 FROM {share.table} WHERE {value} IS NOT NULL AND ({same}) IS NOT TRUE LIMIT 1"
    return not session.connection.execute(changed).fetchall()


def converted(share: Column, kind: str) -> str:
    value = identifier(share.name)
    return f"to_json({value})" if kind == "JSON" and share.kind != kind else f"CAST({value} AS {kind})"
