-- _luna.repeats_n: one row per n-gram seen more than once, sorted by its ids, with Kneser-Ney's
-- continuation count: the number of distinct tokens seen just before it.
-- An n-gram seen once has 1, and needs no row. One that begins a document keeps its raw count.
CREATE TABLE _luna.repeats_${n} AS
WITH surplus AS (
    -- Each occurrence follows a new token, except the second and later of one longer n-gram.
    -- Few long n-grams repeat, so this reads a small part of the table.
    SELECT ${ending}, sum(count - 1)::BIGINT AS occurrences
    FROM _luna.counts_${longer}
    WHERE count > 1
    GROUP BY ALL
)
SELECT ${ids}, count - coalesce(occurrences, 0) AS continuations
FROM (FROM _luna.counts_${n} WHERE count > 1)
LEFT JOIN surplus USING (${ids})
ORDER BY ${ids};
