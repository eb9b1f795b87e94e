"""What marks a DuckDB file as ours, and which layouts this package reads."""

from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from luna_db.errors import LunaError
from luna_db.rule import Rule
from luna_db.settings import Settings
from luna_db.store.statements import identifier, statement
from luna_db.version import VERSION

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Habits:
    """How a file's inputs were read. Format 1 does not say, and has these defaults."""

    # The column of the documents that names their files.
    file_column: str = "source"
    # Each set of columns that a table's text came from.
    text_columns: list[list[str]] = field(default_factory=list)
    # By a column's name in lower case, the `--column-type` that was given or was evident.
    spellings: dict[str, str] = field(default_factory=dict)
    # The files of `--metadata`.
    sheets: list[str] = field(default_factory=list)


def write_habits(connection: DuckDBPyConnection, habits: Habits) -> None:
    spellings = {"spelled": list(habits.spellings), "spellings": list(habits.spellings.values())}
    connection.execute(statement("build/habits"), vars(habits) | spellings)


def format_version(connection: DuckDBPyConnection, catalog: str | None = None) -> int:
    return int(connection.execute(f"SELECT format_version FROM {_schema(catalog)}.settings").fetchall()[0][0])


def _schema(catalog: str | None) -> str:
    return f"{identifier(catalog)}._luna" if catalog else "_luna"


def read_habits(connection: DuckDBPyConnection, catalog: str | None = None) -> Habits:
    if format_version(connection, catalog) == 1:
        return Habits()
    return Habits(*connection.execute(f"FROM {_schema(catalog)}.habits").fetchall()[0])


def forms_table(connection: DuckDBPyConnection, catalog: str | None = None) -> str:
    if format_version(connection, catalog) == 1:
        return "(SELECT 0::BIGINT AS doc_id, '' AS fields, [0] AS lines WHERE false)"
    return f"{_schema(catalog)}.forms"


def write_settings(
    connection: DuckDBPyConnection, settings: Settings, last_doc_id: int, documents: int, held_out: int
) -> None:
    connection.execute(
        statement("build/settings"),
        {
            "format_version": FORMAT_VERSION,
            "written_by": f"luna-db {VERSION}",
            "unit": settings.unit,
            "ngram_order": int(settings.order),
            "lowercase": bool(settings.lowercase),
            "last_doc_id": last_doc_id,
            "holdout": float(settings.holdout),
            "documents": documents,
            "holdout_documents": held_out,
            "min_count": int(settings.min_count),
            "counts_only": bool(settings.counts_only),
            "indexed": settings.index,
            "rule": settings.rule.to_json(),
            "token_column": settings.tokens,
            "attributes": list(settings.attributes),
        },
    )


def read_settings(connection: DuckDBPyConnection, path: Path, catalog: str | None = None) -> Settings:
    try:
        cursor = connection.execute(f"FROM {_schema(catalog)}.settings")
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise LunaError(
            f"{path} is a DuckDB database, but not one of luna's. Choose another name, and build with: "
            "luna build DB INPUT"
        ) from error
    columns = [column[0] for column in cursor.description]
    try:
        (values,) = cursor.fetchall()
        row = dict(zip(columns, values, strict=True))
        if row["format_version"] <= FORMAT_VERSION:
            old = row["format_version"] == 1
            chosen = {name: row[name] for name in ("unit", "lowercase", "holdout", "min_count", "counts_only")}
            rule = Rule.of(row["unit"], format_1=True) if old else Rule.from_json(row["rule"])
            chosen |= {"tokens": row.get("token_column"), "attributes": tuple(row.get("attributes", ()))}
            return Settings(order=row["ngram_order"], index=not old and row["indexed"], rule=rule, **chosen)
    except (ValueError, KeyError, TypeError, LunaError) as error:
        raise LunaError(f"{path} is damaged: its settings are unreadable. Restore it from a copy.") from error
    raise LunaError(
        f"{path} has format {row['format_version']}, from a newer luna-db; this one reads up to format "
        f"{FORMAT_VERSION}. Upgrade luna-db."
    )
