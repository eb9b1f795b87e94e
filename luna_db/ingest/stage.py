"""Hold incoming rows in scratch tables until their columns' types are known.

Inputs differ in their columns, so each distinct layout is staged in a table of its own.

DuckDB holds 2,048 rows of a table in memory at once, however large they are. So large rows are cut into runs of a
bounded size, and no table, here or in the file, has two runs in one group of rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

import pyarrow as pa

from luna_db.ingest.column_types import Choice, Share, choose_type
from luna_db.ingest.columns import OUR_NAMES, distinct_names
from luna_db.ingest.documents import notes_of
from luna_db.settings import FILE
from luna_db.store.session import Session
from luna_db.store.statements import identifier

ANSWER = "_luna_answer"
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class _Part:
    """`rows` is what follows FROM. `shares` has each column under the name that `rows` gives it."""

    rows: str
    shares: dict[str, Share]
    # The numbers of the runs that it has rows in.
    runs: range


@dataclass(frozen=True)
class Staged:
    """Each query gives a run of the rows, in `doc_id` order and with the inputs' own `columns`."""

    queries: list[str] = field(default_factory=list)
    columns: dict[str, Choice] = field(default_factory=dict)

    @property
    def file_column(self) -> str:
        """The column that names each document's file. It gives way to an input's own `source`."""
        taken = {name.lower() for name in self.columns}
        names = ("source", "source_file", *(f"source_file_{number}" for number in range(2, len(taken) + 2)))
        return next(name for name in names if name not in taken)


class Stage:
    """Its tables' names start with `prefix`. Columns in `carried` are the caller's, and keep their types."""

    def __init__(self, prefix: str, carried: Sequence[str] = (), run_bytes: int = 2**62) -> None:
        self._prefix = prefix
        self._fixed = [*OUR_NAMES, *carried]
        self._parts: list[_Part] = []
        self._kept: list[_Part] = []
        self._tables: dict[tuple[object, ...], str] = {}
        self._run_bytes = run_bytes
        self._held_bytes = self._held_rows = 0
        # The last `doc_id` of each run that has ended.
        self.cuts: list[int] = []

    @property
    def tables(self) -> list[str]:
        return list(self._tables.values())

    @property
    def runs(self) -> list[str]:
        """A test for the rows of each run."""
        return [f"doc_id > {after} AND doc_id <= {last}" for after, last in pairwise([0, *self.cuts, 2**62])]

    def add(self, session: Session, tables: list[pa.Table]) -> None:
        layouts: dict[tuple[object, ...], list[pa.Table]] = {}
        for table in tables:
            layouts.setdefault((table.schema.remove_metadata(), repr(notes_of(table)), len(self.cuts)), []).append(
                table
            )
        for layout, alike in layouts.items():
            arriving = pa.concat_tables(alike).combine_chunks()
            if layout in self._tables:
                session.run(f"INSERT INTO {self._tables[layout]} FROM _luna_arriving", _luna_arriving=arriving)
            else:
                name = self._tables[layout] = f"{self._prefix}{len(self._tables)}"
                kind = "TEMP TABLE" if name.startswith("temp.") else "TABLE"
                session.run(f"CREATE {kind} {name} AS FROM _luna_arriving", _luna_arriving=arriving)
                self._parts.append(self._part(session, name, notes_of(arriving)))
        self._held_bytes += sum(table.nbytes for table in tables)
        self._held_rows += sum(map(len, tables))
        if self._held_bytes >= self._run_bytes:
            if self._held_rows < _ROWS_AT_ONCE:
                self.cuts.append(max(table["doc_id"][-1].as_py() for table in tables if len(table)))
            self._held_bytes = self._held_rows = 0

    def add_answered(self, session: Session, tables: list[pa.Table], answers: pa.Table) -> None:
        """`add`, with a row of `answers` for each row, as the carried column ANSWER."""
        packed, starts = answers.to_struct_array(), accumulate(map(len, tables), initial=0)
        cuts = (packed.slice(start, len(table)) for table, start in zip(tables, starts, strict=False))
        self.add(session, [table.append_column(ANSWER, cut) for table, cut in zip(tables, cuts, strict=True)])

    def keep(self, session: Session, table: str) -> None:
        """Take in the rows that a file already has. Their columns keep their types."""
        part = self._part(session, table, {}, kept=True)
        size = " + ".join(f"coalesce(strlen({identifier(name)}::VARCHAR), 0)" for name in ["text", *part.shares])
        sizes = f"SELECT doc_id, {size} AS size FROM {table} ORDER BY doc_id"
        ends = session.rows(
            f"SELECT max(doc_id) FROM (SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) AS bytes FROM ({sizes})) "
            f"WHERE bytes >= $1 GROUP BY bytes // $1 HAVING count(*) < {_ROWS_AT_ONCE}",
            [self._run_bytes],
        )
        self.cuts += sorted(end for (end,) in ends)
        self._kept.append(replace(part, runs=range(len(self.cuts) + 1)))

    def _part(self, session: Session, table: str, notes: Mapping[str, list[str | None]], kept: bool = False) -> _Part:
        rows = session.relation(f"FROM {table}")
        shares = {}
        for name, kind in zip(rows.columns, rows.types, strict=True):
            origin, told = notes.get(name, [None, None])
            if name not in self._fixed:
                shares[name] = Share(table, name, kind, origin, told, kept)
        return _Part(table, shares, range(len(self.cuts), len(self.cuts) + 1))

    def join(self, session: Session, sheet: pa.Table) -> dict[str, str]:
        """Give the arriving rows the columns of their file's row in a table. Returns those that gave way."""
        renamed: dict[str, str] = {}
        table = self._tables["sheet",] = f"{self._prefix}sheet"
        session.run(f"CREATE TABLE {table} AS FROM _luna_arriving", _luna_arriving=sheet)
        joining = self._part(session, table, notes_of(sheet)).shares
        reserved = [name.lower() for name in joining]
        for place, part in enumerate(self._parts):
            names = distinct_names(enumerate(part.shares), renamed, reserved)
            own = f"SELECT {', '.join([*self._fixed, *_aliased(list(part.shares), names)])} FROM {part.rows}"
            shares = dict(zip(names, part.shares.values(), strict=True))
            self._parts[place] = _Part(f"({own}) LEFT JOIN {table} USING ({FILE})", joining | shares, part.runs)
        return renamed

    def union(
        self, session: Session, habits: Mapping[str, str] | None = None, defaults: Mapping[str, str] | None = None
    ) -> Staged:
        """By a column's name, `habits` gives its spelling so far, and `defaults` SQL for the rows that lack it."""
        parts = [*self._kept, *self._parts]
        # Columns whose names differ only in letter case are one column, as in SQL.
        names: dict[str, str] = {}
        if any("input_source" in part.shares and "source" not in part.shares for part in self._kept):
            names["source"] = "input_source"  # where format 1 put it
        shares: dict[str, list[Share]] = {}
        for part in parts:
            for name, share in part.shares.items():
                shares.setdefault(names.setdefault(name.lower(), name), []).append(share)
        chosen = {name: choose_type(session, found, (habits or {}).get(name.lower())) for name, found in shares.items()}

        def select(part: _Part) -> str:
            values = dict(defaults or {})
            for name, share in part.shares.items():
                final = names[name.lower()]
                values[final] = chosen[final].converted(replace(share, name=name))
            selected = [*self._fixed, *(f"{value} AS {identifier(name)}" for name, value in values.items())]
            return f"SELECT {', '.join(selected)} FROM {part.rows}"

        def run(number: int) -> str:
            present = [part for part in parts if number in part.runs]
            rows = f"FROM ({' UNION ALL BY NAME '.join(map(select, present))}) WHERE {self.runs[number]}"
            return rows if len(present) == 1 and present[0].rows in self.tables else f"{rows} ORDER BY doc_id"

        return Staged(list(map(run, sorted({number for part in parts for number in part.runs}))), chosen)

    def beside(self, session: Session, answer: list[str]) -> tuple[str, str]:
        """`union`'s query, and a list of the file's name and the other columns, named so as to suit an answer."""
        staged = self.union(session)
        names = distinct_names(enumerate(staged.columns), {}, reserved=answer)
        return staged.queries[0], ", ".join(_aliased([FILE, *staged.columns], [staged.file_column, *names]))


def _aliased(old: list[str], new: list[str]) -> list[str]:
    return [f"{identifier(before)} AS {identifier(after)}" for before, after in zip(old, new, strict=True)]
