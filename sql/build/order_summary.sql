-- _luna.orders: the row of one order.
INSERT INTO _luna.orders
WITH notable AS MATERIALIZED (
    ${notable}
),
ordinary AS (
    SELECT sum(CASE kind WHEN 'all' THEN ngrams WHEN 'raw' THEN -ngrams END) AS ngrams FROM notable
),
raw AS (
    SELECT k, inside, ngrams, occurrences FROM notable WHERE kind = 'raw'
    UNION ALL
    SELECT 1, true, ngrams, ngrams FROM ordinary
),
continued AS (
    SELECT k, ngrams FROM notable WHERE kind = 'continued'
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
