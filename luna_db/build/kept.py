"""What an existing file hands on to its successor, and what it says about the documents that are added."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from luna_db.build.carry import carry_definitions
from luna_db.errors import LunaError
from luna_db.ingest.documents import Account
from luna_db.settings import FILE, FORM
from luna_db.store.format import Habits, forms_table, read_habits
from luna_db.store.session import Session
from luna_db.store.statements import identifier

_ON_TEXTS = "WHERE database_name = ? AND schema_name = 'main' AND table_name = ?"


@dataclass(frozen=True)
class Kept:
    """`table` has the documents, held-out ones included, in any order."""

    table: str
    last_doc_id: int
    habits: Habits
    users_definitions: set[str]
    # What the user has declared: each column's default, and each table's constraints.
    defaults: dict[str, str]
    constraints: dict[str, list[str]]

    @classmethod
    def of(cls, session: Session, old: str, test: str) -> Self:
        """The documents of the attached file `old` that pass a test."""
        tables, habits = session.settings.text_tables, read_habits(session.connection, old)
        rows = " UNION ALL BY NAME ".join(f"FROM {old}.main.{table} WHERE {test}" for table in tables)
        renamed = f"* RENAME ({habits.file_column} AS {FILE})"
        session.run(f"CREATE VIEW memory.kept AS SELECT {renamed}, NULL AS {FORM} FROM ({rows})")
        # Joined to the rows, the forms would bring every large cell through a hash table.
        session.run(f"CREATE VIEW memory.kept_forms AS FROM {forms_table(session.connection, old)} WHERE {test}")
        defaults = session.rows(
            f"SELECT column_name, column_default FROM duckdb_columns() {_ON_TEXTS} AND column_default IS NOT NULL "
            "AND column_name NOT IN ('doc_id', 'text', ?)",
            [old, "documents", habits.file_column],
        )
        last_doc_id = session.value(f"SELECT last_doc_id FROM {old}._luna.settings")
        constraints = {table: _constraints(session, old, table) for table in tables}
        return cls("memory.kept", last_doc_id, habits, carry_definitions(session, old), dict(defaults), constraints)

    def count_repeats(self, session: Session, arriving: list[str], accounts: list[Account], *, allowed: bool) -> None:
        """Note how many of each input's documents are here already. If all are, it was probably added before."""
        rows = " UNION ALL ".join(f"SELECT doc_id, hash(text) AS key FROM {table}" for table in arriving)
        query = f"SELECT doc_id FROM ({rows}) WHERE key IN (SELECT hash(text) FROM {self.table}) ORDER BY doc_id"
        ends = np.cumsum([self.last_doc_id, *(account.kept for account in accounts)])
        repeats = np.diff(session.arrays(query)["doc_id"].searchsorted(ends, "right"))
        for account, number in zip(accounts, repeats.tolist(), strict=True):
            account.already_there = number
        if not allowed and (again := [one.name for one in accounts if one.kept == one.already_there > 0]):
            others = f", and of {len(again) - 1:,} more inputs," * (len(again) > 1)
            raise LunaError(
                f"every document of {again[0]}{others} is in the corpus already, so nothing was added. "
                "Give only the new inputs, or count these twice with --allow-duplicates."
            )


def _constraints(session: Session, old: str, table: str) -> list[str]:
    declared = "SELECT constraint_type, constraint_text, constraint_column_names[1] FROM duckdb_constraints()"
    return [
        f"CHECK ({identifier(column)} IS NOT NULL)" if kind == "NOT NULL" else text
        for kind, text, column in session.rows(f"{declared} {_ON_TEXTS}", [old, table])
    ]
