"""Count every order's n-grams with one sort.

In: `_luna.positions`. Out: `_luna.counts_n` and `_luna.repeats_n`, sorted by their ids; `_luna.types`;
and `_luna.orders`. Once the windows are sorted, the occurrences of any n-gram are one run of rows.
"""

from luna_db.build.keys import Keys
from luna_db.store.jobs import Job, Jobs, query
from luna_db.store.session import Session
from luna_db.store.statements import id_columns, numbered, statement

# Windows this narrow repeat so often that merging equal ones first is cheaper than sorting them all.
TALLY_BITS = 48


def write_counts(jobs: Jobs, slices: list[range], then: Job[None]) -> None:
    """`then` runs once the counts and types exist, beside the last steps."""
    order = jobs.settings.order
    longest_first = jobs.settings.orders[::-1]
    keys = Keys(order, jobs.run("Sliding the window", "SELECT count(*) FROM memory.dictionary")[0][0])
    _sort_windows(jobs, keys, slices)
    jobs.each("Counting n-grams", (query(_counts(keys, n)) for n in longest_first))
    jobs.run("Counting continuations", "DROP VIEW memory.runs; DROP TABLE memory.sorted")
    jobs.run("Counting continuations", statement("build/orders"))

    def name_the_tokens(session: Session) -> None:
        session.run(statement("build/types"))
        then(session)

    jobs.each("Counting continuations", [name_the_tokens, *(query(_summary(n, order)) for n in longest_first)])


def _sort_windows(jobs: Jobs, keys: Keys, slices: list[range]) -> None:
    ahead = "".join(f", lead(id, {n - 1}, 0) OVER () AS w{n}" for n in jobs.settings.orders[1:])
    windows = statement("build/windows", ahead=ahead, keys=keys.packed())
    tally = keys.bits <= TALLY_BITS
    if tally:
        windows = statement("build/tally", windows=windows)
    jobs.run("Sliding the window", f"CREATE TABLE memory.windows AS {windows}", {"start": 0, "stop": 0})
    jobs.each(
        "Sliding the window",
        (query(f"INSERT INTO memory.windows {windows}", {"start": rows.start, "stop": rows.stop}) for rows in slices),
    )
    jobs.run("Sorting", statement("build/sorted_tallies" if tally else "build/sorted", keys=keys.columns()))


def _counts(keys: Keys, n: int) -> str:
    return statement(
        "build/counts",
        n=n,
        id_columns=numbered("w# INTEGER NOT NULL USING COMPRESSION bitpacking", range(1, n + 1)),
        keys=keys.columns(),
        next_row_differs=keys.next_row_differs(n),
        ids=keys.unpacked(n),
        no_boundary_inside=numbered("w# <> 0", range(2, n), " AND ") or "true",
    )


def _repeats(n: int) -> str:
    ending = ", ".join(f"w{place + 1} AS w{place}" for place in range(1, n + 1))
    return statement("build/repeats", n=n, longer=n + 1, ids=id_columns(n), ending=ending)


def _summary(n: int, order: int) -> str:
    """The top order has no continuation counts: its raw counts serve."""
    if n == order:
        repeats = f"(SELECT count AS continuations FROM _luna.counts_{n} WHERE count > 1)"
        return statement("build/order_summary", n=n, repeats=repeats)
    return _repeats(n) + statement("build/order_summary", n=n, repeats=f"_luna.repeats_{n}")
