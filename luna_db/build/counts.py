"""Count every order's n-grams with one sort.

In: `positions`. Once its windows are sorted, the occurrences of any n-gram are one run of rows, which `runs.py`
measures. If the windows are too many for memory, they are dealt by first token into parts that fit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from luna_db.build.keys import Keys
from luna_db.build.places import places
from luna_db.build.runs import create_tables, measure_runs
from luna_db.build.suffixes import LEAST_DEPTH, Suffixes
from luna_db.store.jobs import Job, Jobs, query
from luna_db.store.session import Session
from luna_db.store.statements import id_columns, numbered, statement

# Windows this narrow repeat so often that merging equal ones first is cheaper than sorting them all.
TALLY_BITS = 48
# What sorting a window takes, beyond its key, as a share of the room outside DuckDB.
SORT_BYTES = 32
# How many positions one statement slides over. Tallies take more, since they gain from repeats.
SLID_ROWS = 1_500_000


@dataclass(frozen=True)
class _Windows:
    """Packed windows, in no order. `query` gives those of the rows from $start up to $stop."""

    keys: Keys
    query: str
    rows: int
    # A query for each row's `rowid` and first token, `id`.
    firsts: str
    # Whether a column `times` says how often each occurs.
    tallied: bool


def write_counts(jobs: Jobs, positions: int, types: int, folder: Path, suffixes: Suffixes | None = None) -> None:
    """For `suffixes`, each window carries its position through the sort."""
    keys = Keys(max(jobs.settings.order, LEAST_DEPTH if suffixes else 1), types)
    tallied, blanks = keys.bits <= TALLY_BITS and not suffixes, places(jobs.settings)
    slid = windows_statement(keys, blanks["text"], with_slots=bool(suffixes))
    slid = statement("build/tally", windows=slid) if tallied else slid
    windows = _Windows(keys, slid, positions, f"SELECT rowid, id FROM {blanks['text']}positions", tallied)
    create_tables(jobs, positions)
    _count(jobs, windows, folder, [partial(suffixes.take, keys)] if suffixes else [])


def windows_statement(keys: Keys, schema: str, *, with_slots: bool) -> str:
    orders = range(1, keys.order + 1)
    ahead = "".join(f", lead(id, {n - 1}, 0) OVER () AS next_{n}" for n in orders[1:])
    stopped = ", ".join(f"next_{n}{f' * (w{n - 1} <> 0)::INTEGER' * (n > 2)} AS w{n}" for n in orders)
    packed = keys.packed() + ", slot::UINTEGER AS slot" * with_slots
    return statement("build/windows", order=keys.order, ahead=ahead, stopped=stopped, keys=packed, text=schema)


def rewrite_counts(jobs: Jobs, counts: str, types: int, folder: Path) -> None:
    """Write the tables from rows in any order, in tables whose names are `counts` and their order."""
    orders = jobs.settings.orders
    keys = Keys(orders[-1], types)
    # A window is an n-gram of the top order, or a shorter one that ends its document.
    windows = " UNION ALL ".join(
        f"SELECT {id_columns(n)}{numbered(', 0 AS w#', orders[n:], '')}, count FROM {counts}{n} "
        f"WHERE {'true' if n == orders[-1] else f'w{n} = 0'}"
        for n in orders[1:] or orders
    )
    packed = f"SELECT {keys.packed()}, count::BIGINT AS times FROM ({windows})"
    [(rows,)] = jobs.run("Sorting", f"CREATE TABLE memory.packed AS {packed}")
    some = "FROM memory.packed WHERE rowid >= $start AND rowid < $stop"
    firsts = f"SELECT rowid, w1 AS id FROM (SELECT rowid, {keys.unpacked(1)} FROM memory.packed)"
    create_tables(jobs, jobs.run("Sorting", "SELECT sum(times) FROM memory.packed")[0][0])
    _count(jobs, _Windows(keys, some, rows, firsts, tallied=True), folder, [])
    jobs.run("Sorting", "DROP TABLE memory.packed")


def _count(jobs: Jobs, windows: _Windows, folder: Path, beside: list[Callable[[], None]]) -> None:
    for sort_a_part in _parts(jobs, windows, folder):
        jobs.each("Sorting", [sort_a_part])
        measure_runs(jobs, windows.keys, beside, tallied=windows.tallied)


def _parts(jobs: Jobs, windows: _Windows, folder: Path) -> Iterator[Job[object]]:
    """For each part, a job that sorts its windows."""
    narrow, some = windows.tallied and windows.keys.bits <= TALLY_BITS, windows.query
    size = min(SLID_ROWS * (4 if narrow else 1), jobs.room // (60 * jobs.threads))
    slices = [range(windows.rows)[start : start + size] for start in range(0, windows.rows, size)]
    spans = [{"start": rows.start, "stop": rows.stop} for rows in slices]
    sort = partial(statement, "build/sorted_tallies" if narrow else "build/sorted", keys=windows.keys.columns())
    if not (bounds := _bounds(jobs, windows, slices)):
        jobs.run("Sliding the window", f"CREATE TABLE memory.windows AS {some}", {"start": 0, "stop": 0})
        jobs.each("Sliding the window", (query(f"INSERT INTO memory.windows {some}", span) for span in spans))
        yield query(sort(windows="memory.windows") + "DROP TABLE memory.windows")
        return
    files = [folder / f"{number}.windows" for number in range(len(spans))]
    jobs.each("Sliding the window", (partial(_deal, some, *pair, bounds) for pair in zip(spans, files, strict=True)))
    for part in range(len(bounds) + 1):
        yield partial(_gather, files, part, sort(windows="dealt"))
    for file in files:
        file.unlink()


def _bounds(jobs: Jobs, windows: _Windows, slices: list[range]) -> list[int]:
    """The `k1` at which each part but the first begins."""
    keys = windows.keys
    distinct = sum(min(len(rows), (keys.types + 1) ** keys.order) if windows.tallied else len(rows) for rows in slices)
    parts = -(-distinct * (SORT_BYTES + keys.bits // 4) // jobs.room)
    if parts <= 1:
        return []
    sample = f"FROM ({windows.firsts}) WHERE rowid % {windows.rows // 100_000 | 1} = 0"
    shares = [part / parts for part in range(1, parts)]
    [(firsts,)] = jobs.run("Sliding the window", f"SELECT quantile_disc(id, ?) {sample}", [shares])
    return sorted(set(map(keys.least, firsts)))


def _deal(windows: str, span: dict[str, int], file: Path, bounds: list[int], session: Session) -> None:
    """Park one slice's windows, as one batch for each part."""
    table = session.arrow(windows, span)
    parts = (
        np.array(bounds, np.uint64)
        .searchsorted(table["k1"].to_numpy(), "right")
        .astype(np.min_scalar_type(len(bounds)))
    )
    order = parts.argsort(kind="stable")
    dealt = [column.to_numpy().take(order) for column in table.columns]
    with pa.ipc.new_file(file, table.schema) as writer:
        for columns in zip(
            *(np.split(column, np.bincount(parts, minlength=len(bounds) + 1).cumsum()[:-1]) for column in dealt),
            strict=True,
        ):
            writer.write_batch(pa.record_batch(list(columns), table.schema))


def _gather(files: list[Path], part: int, sort: str, session: Session) -> None:
    def batch(file: Path) -> pa.RecordBatch:
        with pa.OSFile(str(file)) as source:
            return pa.ipc.open_file(source).get_batch(part)

    batches = pa.RecordBatchReader.from_batches(batch(files[0]).schema, map(batch, files))
    session.run(sort, dealt=batches)
