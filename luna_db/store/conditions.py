"""Admit a user's `--where`, the one place where their text is SQL."""

import duckdb

from luna_db.errors import LunaError
from luna_db.store.engine import explain


def condition(where: str) -> str:
    """The text as one parenthesised expression, which cannot add a clause or a statement."""
    try:
        # Text that parses both bare and in brackets cannot be closing a bracket of ours.
        for wrapped in (f"{where}\n", f"({where}\n)", f"[{where}\n]"):
            if len(duckdb.extract_statements(f"SELECT 1 WHERE {wrapped}")) != 1:
                raise LunaError('--where takes one condition, such as "year < 1900", not several statements.')
    except duckdb.ParserException as error:
        raise LunaError(f'--where is not a SQL condition, such as "year < 1900": {explain(error)}') from error
    return f"({where}\n)"
