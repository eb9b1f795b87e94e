"""The queries that DuckDB and Spark both run, once every order is counted. `whole` goes before each table's name."""

from luna_db.settings import Settings
from luna_db.store.statements import id_columns, statement


def repeats(whole: str, n: int) -> str:
    ending = ", ".join(f"w{place}" for place in range(2, n + 2))
    return statement("build/repeats", whole=whole, n=n, longer=n + 1, ids=id_columns(n), ending=ending)


def notable(whole: str, n: int, settings: Settings) -> str:
    # The top order has no continuation counts: its raw counts serve.
    raw = f"(SELECT count AS continuations FROM {whole}counts_{n} WHERE count > 1)"
    return statement("build/notable", whole=whole, n=n, repeats=raw if n == settings.order else f"{whole}repeats_{n}")


def edges(whole: str, settings: Settings) -> str:
    if settings.order == 1:
        return "SELECT 0 AS w1, 0 AS w2, CAST(0 AS BIGINT) AS count WHERE false"
    return statement("build/edges", whole=whole)


def pruned(whole: str, n: int, settings: Settings) -> str:
    """Ids, count and continuations. Order 1 is kept whole."""
    cells = f"(SELECT *, count AS continuations FROM {whole}counts_{n})"
    if n < settings.order:
        ids = id_columns(n)
        both = f"{whole}counts_{n} LEFT JOIN {whole}repeats_{n} USING ({ids})"
        cells = f"(SELECT {ids}, count, coalesce(continuations, count) AS continuations FROM {both})"
    if n == 1:
        return f"SELECT * FROM {cells} AS cells"
    return statement("build/pruned", n=n, context=id_columns(n - 1), cells=cells, min_count=int(settings.min_count))
