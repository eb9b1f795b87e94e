"""Carry what users made in a file (tables, views, macros, types, sequences, indexes) into its successor.

DuckDB copies every definition; ours are then dropped, to be derived again. Copying the file itself
would be simpler, but would leave the text of removed documents in its free blocks.
"""

import re

from luna_db.store import models
from luna_db.store.engine import CATALOG
from luna_db.store.format import read_habits, write_habits, write_settings
from luna_db.store.session import Session
from luna_db.store.statements import identifier, literal, statement

_OUR_NAMES = re.compile(
    r"labels|cells|settings|habits|forms|sources|published|edges|orders|positions|spans|suffixes|types|long_counts|"
    r"(counts|repeats)_\d+|(types|positions)_\w+|" + "|".join(models.TABLES)
)


def _is_ours(session: Session, schema: str, name: str) -> bool:
    if schema == "_luna":
        return bool(_OUR_NAMES.fullmatch(name))
    return schema == "main" and name in session.settings.text_tables


def carry_definitions(session: Session, old: str) -> set[str]:
    """Returns the names of the user's views and macros."""
    session.run(f"COPY FROM DATABASE {old} TO {CATALOG} (SCHEMA)")
    theirs = _drop_published(session, old)
    views = "SELECT view_name FROM duckdb_views() WHERE database_name = ? AND schema_name = '_luna'"
    for (name,) in session.rows(views, [CATALOG]):
        if _is_ours(session, "_luna", name):
            session.run(f"DROP VIEW _luna.{name}")
    for schema, name in _tables(session, CATALOG):
        if _is_ours(session, schema, name):
            session.run(f"DROP TABLE {schema}.{name}")
    return theirs


def carry_whole(session: Session, old: str) -> set[str]:
    """Copy the tables too, and write today's settings. Returns the names of the user's views and macros."""
    session.run(f"COPY FROM DATABASE {old} TO {CATALOG}")
    session.run("DROP VIEW _luna.labels; DROP VIEW _luna.cells; DROP TABLE _luna.published")
    session.run("DROP TABLE _luna.settings; DROP TABLE IF EXISTS _luna.habits")
    [totals] = session.rows(f"SELECT last_doc_id, documents, holdout_documents FROM {old}._luna.settings")
    write_settings(session.connection, session.settings, *totals)
    write_habits(session.connection, read_habits(session.connection, old))
    return _drop_published(session, old)


def _drop_published(session: Session, old: str) -> set[str]:
    theirs = set()
    for kind, name, ours in session.rows(statement("build/definitions", catalog=old), [old]):
        if ours:
            session.run(f"DROP {kind} {CATALOG}.main.{identifier(name)}")
        else:
            theirs.add(name)
    return theirs


def carry_contents(session: Session, old: str) -> None:
    execute = session.connection.execute
    for schema, name in _tables(session, CATALOG):
        if not _is_ours(session, schema, name):
            stored = session.rows(
                "SELECT column_name FROM information_schema.columns WHERE (table_catalog, table_schema, table_name) "
                "= (?, ?, ?) AND generation_expression IS NULL",
                [old, schema, name],
            )
            table = f"{identifier(schema)}.{identifier(name)}"
            columns = ", ".join(identifier(column) for (column,) in stored)
            execute(f"INSERT INTO {CATALOG}.{table} BY NAME SELECT {columns} FROM {old}.{table}")

    # If the files' names have moved to another column, the comment on their old one no longer fits it.
    moved = {read_habits(session.connection, old).file_column} - {read_habits(session.connection).file_column}
    for table in session.settings.text_tables:
        on_it = "WHERE database_name = ? AND schema_name = 'main' AND table_name = ?"
        for (index,) in session.rows(f"SELECT sql FROM duckdb_indexes() {on_it}", [old, table]):
            execute(index)
        for column, comment in session.rows(f"SELECT column_name, comment FROM duckdb_columns() {on_it}", [old, table]):
            if comment is not None and column not in moved:
                execute(f"COMMENT ON COLUMN {table}.{identifier(column)} IS {literal(comment)}")


def _tables(session: Session, catalog: str) -> list[tuple[str, str]]:
    """In the order that they were made, so that a table follows those that its keys refer to."""
    return session.rows(
        "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = ? ORDER BY table_oid",
        [catalog],
    )
