"""What a user's SQL may do: only read, or with `--write` change anything but the corpus and what is derived from it."""

import re
from itertools import pairwise

import duckdb
from duckdb import StatementType

from luna_db.store.session import Session
from luna_db.store.statements import identifier

_READING = {
    StatementType.SELECT,
    StatementType.CALL,
    StatementType.PRAGMA,
    StatementType.SET,
    StatementType.VARIABLE_SET,
    StatementType.LOAD,
}
# Settings and functions that pass for reading, yet write a file or run statements that do.
_WRITING = re.compile(
    r"profil(e|ing)_output|log_query_path|enable_logging|logging_(sink|storage)|temp_directory|(import|copy)_database"
)
_DEFINITIONS = """
SELECT table_name, table_oid, sql FROM duckdb_tables() WHERE database_name = $1 AND schema_name = '_luna' UNION ALL
SELECT view_name, NULL, sql FROM duckdb_views() WHERE database_name = $1 AND schema_name = '_luna'
ORDER BY ALL
"""


def only_reads(statement: duckdb.Statement) -> bool:
    """Temporary objects count as reading. So does PIVOT, which DuckDB runs as several statements."""
    text = statement.query.encode()
    starts = [(start, kind) for start, kind in duckdb.tokenize(statement.query)]
    words = [
        text[start:stop].decode().strip().strip('"').lower()
        for (start, kind), (stop, _) in pairwise([*starts, (len(text), None)])
        if kind in (duckdb.token_type.keyword, duckdb.token_type.identifier)
    ]
    if any(map(_WRITING.fullmatch, words)):
        return False
    if statement.type == StatementType.EXPLAIN:  # with ANALYZE, it runs what it explains
        explained = next(filter(None, (_parsed(text[start:].decode()) for start, _ in starts[1:])), [])
        return bool(explained) and all(map(only_reads, explained))
    if statement.type in (StatementType.CREATE, StatementType.MULTI) and words[0] == "create":
        return bool({"temp", "temporary"} & {*words[1:4]})
    if statement.type == StatementType.MULTI:
        return words[0] not in ("copy", "export", "import", "alter")
    return statement.type in _READING and "install" not in words[:2]


def _parsed(text: str) -> list[duckdb.Statement]:
    try:
        return [found for found in duckdb.extract_statements(text) if found.type != StatementType.ANALYZE]
    except duckdb.ParserException:
        return []


def fingerprint(session: Session, catalog: str, *, derived: bool) -> list[object]:
    """What a write must leave as it is. The rows of the `derived` tables are many, so they are read only if asked."""
    definitions = session.rows(_DEFINITIONS, [catalog])
    counted = ", ".join(["doc_id", session.settings.counted_columns, *map(identifier, session.settings.attributes)])
    columns = {f"main.{table}": counted for table in session.settings.text_tables}
    columns |= {f"_luna.{identifier(name)}": "*COLUMNS(*)" for name, table, _ in definitions if table and derived}
    sums = (f"SELECT count(*), sum(hash({what})) FROM {identifier(catalog)}.{table}" for table, what in columns.items())
    try:
        return [definitions, *map(session.rows, sums)]
    except (duckdb.CatalogException, duckdb.BinderException):  # a table or a column is gone
        return []
