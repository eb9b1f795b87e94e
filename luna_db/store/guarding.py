"""Make a connection safe for a stranger's SQL: it may read this file, and do nothing else."""

import json
import re

from duckdb import DuckDBPyConnection, StatementType

from luna_db.errors import LunaError

# Any other table function may reach beyond the file, or change something.
_READING = re.compile(
    r"seq_scan|range|generate_series|unnest|repeat|repeat_row|json_each|json_tree|"
    r"duckdb_(columns|tables|views|functions|constraints|indexes|schemas|types|keywords)|pragma_(table_info|show)"
)
_CHANGING = ("setseed", "write_log", "nextval")


def lock(connection: DuckDBPyConnection) -> None:
    """It cannot be undone. What a query may spill to disk is limited too."""
    [(memory,)] = connection.execute("SELECT current_setting('memory_limit')").fetchall()
    number, _, unit = memory.partition(" ")
    connection.execute(f"SET max_temp_directory_size = '{4 * float(number):.1f} {unit}'")
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")


def require_harmless(connection: DuckDBPyConnection, query: str) -> None:
    """The plan is read, since that has resolved every macro and every query inside a string."""
    if [part.type for part in connection.extract_statements(query)] != [StatementType.SELECT]:
        raise LunaError("here SQL can only read. Give one SELECT, or use luna sql.")
    planned = json.loads(
        connection.execute("SELECT json_serialize_plan(?)", [query]).fetchall()[0][0], object_hook=_checked
    )
    if planned["error"]:
        raise LunaError(f"that query cannot run here: {planned['error_message']}")


def _checked(node: dict[str, object]) -> dict[str, object]:
    named = node.get("qname")
    name = str(named["path"][-1] if isinstance(named, dict) else node.get("name"))
    if (node.get("type") == "LOGICAL_GET" and not _READING.fullmatch(name)) or (named and name in _CHANGING):
        raise LunaError(f"here SQL can only read this file, so {name} is not allowed. Use luna sql for that.")
    return node
