-- notable: a few rows that sum up one order. Nearly every long n-gram is seen once, inside a document; those are
-- left to be found by subtraction. DuckDB and Spark both run this.
SELECT 'all' AS kind, 0 AS k, false AS inside, count(*) AS ngrams, 0 AS occurrences
FROM ${whole}counts_${n}
UNION ALL
SELECT 'raw', least(count, 5), w1 <> 0 AND w${n} <> 0, count(*), sum(count)
FROM ${whole}counts_${n}
WHERE count > 1 OR w1 = 0 OR w${n} = 0
GROUP BY 2, 3
UNION ALL
SELECT 'continued', least(continuations, 5), false, count(*), 0
FROM ${repeats} AS repeats
GROUP BY 2
