"""Admit a user's `--where`, `--by` and `--show`, the only places where their text is SQL."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import duckdb

from luna_db.errors import LunaError
from luna_db.store.failures import explain
from luna_db.store.session import Session
from luna_db.store.statements import identifier
from luna_db.store.text_order import TextOrder

_EXAMPLE = 'such as "year < 1900"'
_OPERATOR = re.compile(r"(?i)\s(as|is|in|between|and|or|when)\s")
_selections = count(1)


def select(session: Session, order: TextOrder, where: str, documents: str = "documents") -> str:
    """Choose among `documents`, and return a test of `doc_id` that holds for just those, on this connection."""
    condition = _one_expression(where, "--where", f"condition, {_EXAMPLE}")
    session.macros.provide_for_user(condition)
    chosen, name = f"FROM {documents} AS documents WHERE {condition}", f"_luna_selection_{next(_selections)}"
    try:
        with order.checked(f"SELECT doc_id {chosen}"):
            _require_truth(session, condition, documents)
            # A bit for each document is little enough to keep for as long as any answer may read it.
            last = session.value("SELECT last_doc_id FROM _luna.settings")
            bits = f"coalesce(bitstring_agg(doc_id, 0, {last}), bitstring('0', {last + 1}))"
            session.connection.execute(f"SET VARIABLE {name} = (SELECT {bits} {chosen})")
    except (duckdb.ProgrammingError, duckdb.DataError) as error:
        quotes = " Text goes in single quotes; double ones name a column." * ('"' in where)
        raise LunaError(f"--where failed: {explain(error)}{quotes}") from error
    return f"(get_bit(getvariable('{name}'), doc_id::INTEGER) = 1)"


def doomed(session: Session, order: TextOrder, where: str) -> str:
    """A query for the documents that `remove` would take, with whether each is `_luna_held` out."""
    tables = session.settings.text_tables
    every = " UNION ALL BY NAME ".join(f"SELECT *, {table == 'holdout'} AS _luna_held FROM {table}" for table in tables)
    chosen = select(session, order, where, f"({every})" if tables[1:] else tables[0])
    [(total, everything)] = session.rows(f"SELECT count(*), bool_and({chosen}) FROM documents")
    if everything:
        raise LunaError(f"--where matches all {total:,} documents. Narrow it, or delete the file yourself.")
    return f"FROM ({every}) WHERE {chosen}"


def expression(session: Session, order: TextOrder, typed: str, option: str) -> tuple[str, str]:
    """A column of the documents, or an expression that may end in AS and a name. Gives its name, and its SQL."""
    columns = session.relation("FROM documents").columns
    for column in columns:
        if column.lower() == typed.lower():
            return column, identifier(column)
    if re.fullmatch(r"[\w ]*", typed) and not _OPERATOR.search(typed):
        raise LunaError(f"{option} cannot be {typed!r}. The documents' columns are {', '.join(columns)}.")
    text, name = (
        named.groups() if (named := re.fullmatch(r"(?is)(.*\S)\s+as\s+(\w+)\s*", typed)) else (typed, typed.strip())
    )
    value = _one_expression(text, option, 'column or expression, such as "year // 10 * 10"')
    session.macros.provide_for_user(value)
    query = f"SELECT doc_id, {value} FROM documents"
    try:
        with order.checked(query):
            if len(session.connection.sql(query).columns) != 2:
                raise LunaError(f"{option} gives several columns. Give one.")
    except duckdb.ProgrammingError as error:
        raise LunaError(f"{option} failed: {explain(error)}") from error
    return name, value


def _one_expression(text: str, option: str, what: str) -> str:
    """The text in brackets, where it cannot add a clause or a statement."""
    try:
        # Text that parses both bare and in brackets cannot be closing a bracket of ours.
        for wrapped in (f"{text}\n", f"({text}\n)", f"[{text}\n]"):
            if len(duckdb.extract_statements(f"SELECT 1 WHERE {wrapped}")) != 1:
                raise LunaError(f"{option} takes one {what}, not several statements.")
    except duckdb.ParserException as error:
        raise LunaError(f"{option} is not a SQL {what}: {explain(error)}") from error
    return f"({text}\n)"


def _require_truth(session: Session, condition: str, documents: str) -> None:
    """DuckDB takes any number but 0 for true, so that `year = 1850 OR 1900` would hold for every document."""
    execute = session.connection.execute
    whole = f"SELECT {condition} FROM {documents} AS documents"
    session.connection.sql(whole)  # its own mistakes come first
    tree = json.loads(execute("SELECT json_serialize_sql(?)", [whole]).fetchall()[0][0])
    node = tree["statements"][0]["node"]
    node["select_list"] = list(_operands(*node["select_list"]))
    parts = session.connection.sql(execute("SELECT json_deserialize_sql(?)", [json.dumps(tree)]).fetchall()[0][0])
    for name, kind in zip(parts.columns, parts.types, strict=True):
        if kind.id != "boolean":
            raise LunaError(f"--where must be true or false, and {name} is {kind}. Make it a comparison, {_EXAMPLE}.")


def _operands(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """What AND, OR and NOT join."""
    if node["class"] == "CONJUNCTION" or node["type"] == "OPERATOR_NOT":
        for child in node["children"]:
            yield from _operands(child)
    else:
        yield node
