"""Measure the runs of the sorted windows, which gives every order's counts.

In: `memory.sorted`. Out: `counts_n`, sorted by their ids. Most long n-grams go on in only one way, so the higher
orders' tables would repeat each other's ids. They share one table, `long_counts`, and `counts_n` is a view of it.
"""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from luna_db.build.keys import Keys
from luna_db.build.places import places
from luna_db.settings import Settings
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.store.statements import id_columns, numbered, statement

# Fewer rows than this are not worth a thread.
STRETCH_ROWS = 250_000


def count_table(table: str, orders: range, count_type: str = "BIGINT") -> str:
    # Naming the compression saves trying every kind.
    kind = "NOT NULL USING COMPRESSION bitpacking"
    ids = numbered(f"w# INTEGER {kind}", range(1, orders.stop))
    counts = numbered(f"count_# {count_type} {kind}" if len(orders) > 1 else f"count BIGINT {kind}", orders)
    return statement("build/count_table", table=table, columns=f"{ids}, {counts}")


def _tables(settings: Settings) -> dict[str, range]:
    """Each table's orders. A short one has its own, which is far smaller and so quicker to scan."""
    whole = places(settings)["whole"]
    shared = settings.orders[2 if settings.rule.wordlike else 5 :]
    tables = {f"{whole}long_counts": shared} if len(shared) > 1 else {}
    alone = [n for n in settings.orders if not (tables and n in shared)]
    return tables | {f"{whole}counts_{n}": range(n, n + 1) for n in alone}


def create_tables(jobs: Jobs, windows: int) -> None:
    """Narrow counts are quicker to pack. The views of a shared table widen them again."""
    statements = []
    for table, orders in _tables(jobs.settings).items():
        statements.append(count_table(table, orders, "INTEGER" if windows < 2**31 else "BIGINT"))
        for n in orders if len(orders) > 1 else ():
            statements.append(statement("build/count_view", n=n, ids=id_columns(n), **places(jobs.settings)))
    jobs.run("Sliding the window", "".join(statements))


def measure_runs(jobs: Jobs, keys: Keys, beside: list[Callable[[], None]], *, tallied: bool) -> None:
    """A streaming window uses one core, so each core takes a stretch of the rows. They commit in turn.

    This thread runs `beside` meanwhile: queued behind them, it would leave a core idle.
    """
    inserts = [_insert(table, orders, keys, tallied) for table, orders in _tables(jobs.settings).items()]
    stretches: list[Future[None]] = []
    for span in _spans(jobs, keys):
        stretches.append(jobs.start(partial(_write, inserts, span, stretches[-1:])))
    jobs.progress("Counting n-grams", 0, None)
    for job in beside:
        job()
    jobs.finish("Counting n-grams", stretches)
    jobs.run("Counting n-grams", "DROP TABLE memory.sorted")


def _spans(jobs: Jobs, keys: Keys) -> list[dict[str, int]]:
    """Ranges of `k1` with about as many rows each, and no first token in two of them."""
    [(rows,)] = jobs.run("Sorting", "SELECT count(*) FROM memory.sorted")
    parts = min(max(rows // STRETCH_ROWS, 1), jobs.threads)
    cuts = ", ".join(str(rows * part // parts) for part in range(parts))
    found = jobs.run("Sorting", f"SELECT {keys.unpacked(1)} FROM memory.sorted WHERE rowid IN ({cuts})")
    lows = sorted({keys.least(first) for (first,) in found})
    highs = [*lows[1:], keys.least(keys.types + 1)]
    return [{"least": low, "most": high - 1} for low, high in zip(lows, highs, strict=False)]


def _write(inserts: list[str], span: dict[str, int], earlier: list[Future[None]], session: Session) -> None:
    session.run("BEGIN")
    for insert in inserts:
        session.run(insert, span)
    for stretch in earlier:
        stretch.result()
    session.run("COMMIT")


def _insert(table: str, orders: range, keys: Keys, tallied: bool) -> str:
    def no_boundary_inside(n: int) -> str:
        return f"w{n - 1} <> 0" if n > 2 else "true"

    highest, so_far = orders[-1], "OVER (ROWS UNBOUNDED PRECEDING)"
    carried = f"coalesce(last_value(CASE WHEN ends_# THEN seen END IGNORE NULLS) {so_far}, 0) AS reached_#, "
    lengths = [f"reached_{n} - lag(reached_{n}, 1, 0) OVER ()" for n in orders]
    lengths[1:] = [
        f"({length}) * ({no_boundary_inside(n)})::INTEGER" for n, length in zip(orders[1:], lengths[1:], strict=True)
    ]
    return statement(
        "build/counts",
        table=table,
        keys=keys.columns(),
        seen=f"(sum(times) {so_far})::BIGINT" if tallied else "row_number() OVER ()",
        ends_runs=", ".join(f"coalesce({keys.next_row_differs(n)}, true) AS ends_{n}" for n in orders),
        ids=keys.unpacked(highest),
        id_names=id_columns(highest),
        reached=numbered(carried, orders[:-1], "") + f"seen AS reached_{highest}",
        highest=highest,
        lengths=", ".join(lengths),
        no_boundary_inside=no_boundary_inside(orders[0]),
    )
