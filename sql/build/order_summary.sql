-- _luna.orders: the row of one order.
INSERT INTO _luna.orders
WITH notable AS (
    -- Nearly every long n-gram is seen once, inside a document. Those are found by subtraction.
    SELECT least(count, 5) AS k, w1 <> 0 AND w${n} <> 0 AS inside, count(*) AS ngrams, sum(count) AS occurrences
    FROM _luna.counts_${n}
    WHERE count > 1 OR w1 = 0 OR w${n} = 0
    GROUP BY ALL
),
ordinary AS (
    SELECT (SELECT count(*) FROM _luna.counts_${n}) - coalesce(sum(ngrams), 0) AS ngrams FROM notable
),
raw AS (
    FROM notable UNION ALL SELECT 1, true, ngrams, ngrams FROM ordinary
),
continued AS (
    SELECT least(continuations, 5) AS k, count(*) AS ngrams FROM ${repeats} GROUP BY ALL
    UNION ALL
    SELECT k, ngrams FROM raw WHERE k = 1
),
spectrum AS (
    SELECT wanted,
           (SELECT coalesce(sum(ngrams), 0) FROM raw WHERE k = wanted) AS counts,
           (SELECT coalesce(sum(ngrams), 0) FROM continued WHERE k = wanted) AS continuations
    FROM range(1, 5) AS wanted(wanted)
)
SELECT ${n},
       sum(occurrences) FILTER (inside),
       sum(ngrams) FILTER (inside),
       sum(ngrams) FILTER (inside AND k = 1),
       sum(ngrams),
       (SELECT list(counts ORDER BY wanted) FROM spectrum),
       (SELECT list(continuations ORDER BY wanted) FROM spectrum)
FROM raw;
