-- repeats_n: one row per n-gram seen more than once, with Kneser-Ney's continuation count: the number of distinct
-- tokens seen just before it. An n-gram seen once has 1, and needs no row. One that begins a document keeps its raw count.
-- DuckDB and Spark both run this.
SELECT ${ids}, CAST(sum(change) AS BIGINT) AS continuations
FROM (
    SELECT ${ids}, count AS change FROM ${whole}counts_${n} WHERE count > 1
    UNION ALL
    -- Each occurrence follows a new token, except the second and later of one longer n-gram.
    -- Few long n-grams repeat, so this reads a small part of the table.
    SELECT ${ending}, 1 - count FROM ${whole}counts_${longer} WHERE count > 1
) AS changes
GROUP BY ${ids}
