"""Derive the tables that follow from the counts: `repeats_n`, `orders`, `edges` and `types`. Then prune."""

from luna_db.build import portable
from luna_db.build.places import places
from luna_db.build.runs import count_table
from luna_db.settings import Settings
from luna_db.store.jobs import Job, Jobs, query
from luna_db.store.session import Session
from luna_db.store.statements import id_columns, statement

# With less room than this for each token, the orders are summed up one at a time, so that each can spill.
_TOKEN_BYTES = 30


def summarise(jobs: Jobs, tokens: int, then: Job[None]) -> None:
    """`then` runs once every table that a view or a macro reads exists, beside the last steps if it can."""
    settings, whole = jobs.settings, places(jobs.settings)["whole"]
    jobs.run("Counting continuations", statement("build/orders"))

    def name_the_tokens(session: Session) -> None:
        session.run(statement("build/types", whole=whole))
        session.run(f"DROP TABLE memory.dictionary; CREATE TABLE _luna.edges AS {portable.edges(whole, settings)}")
        if not settings.pruned:
            then(session)

    steps = [name_the_tokens, *(query(_summary(whole, n, settings)) for n in reversed(settings.orders))]
    for together in [steps] if tokens * _TOKEN_BYTES < jobs.room else [[step] for step in steps]:
        jobs.each("Counting continuations", together)
    if settings.pruned:
        for n in settings.orders:
            jobs.run("Pruning", f"CREATE TABLE {whole}pruned AS {portable.pruned(whole, n, settings)}")
            jobs.run("Pruning", keep_pruned(f"{whole}pruned", n, settings) + f"DROP TABLE {whole}pruned")
        jobs.each("Pruning", [then])


def keep_pruned(pruned: str, n: int, settings: Settings) -> str:
    """Statements that write one order's tables from rows in any order."""
    ids, table = id_columns(n), f"_luna.counts_{n}"
    return (
        count_table(table, range(n, n + 1))
        + f"INSERT INTO {table} SELECT {ids}, count FROM {pruned} ORDER BY {ids};"
        + keep_repeats(f"(SELECT {ids}, continuations FROM {pruned} WHERE count > 1)", n, settings)
        + f"UPDATE _luna.orders SET cells = (SELECT count(*) FROM {table}) WHERE ngram_order = {n};"
    )


def keep_repeats(repeats: str, n: int, settings: Settings) -> str:
    return f"CREATE TABLE _luna.repeats_{n} AS FROM {repeats} ORDER BY {id_columns(n)};" * (n < settings.order)


def _summary(whole: str, n: int, settings: Settings) -> str:
    summary = statement("build/order_summary", n=n, notable=portable.notable(whole, n, settings))
    if n == settings.order:
        return summary
    return f"CREATE TABLE {whole}repeats_{n} AS {portable.repeats(whole, n)} ORDER BY {id_columns(n)}; {summary}"
