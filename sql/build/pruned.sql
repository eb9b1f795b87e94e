-- pruned_n: one row per n-gram that is kept, and one with the last id -2 that sums the others of each kept context.
-- Every row of the table so keeps its totals, which is all that Kneser-Ney needs of it. DuckDB and Spark both run this.
SELECT ${context}, w${n}, count, continuations
FROM ${cells} AS cells
WHERE count >= ${min_count}
UNION ALL
SELECT ${context}, -2,
       CAST(sum(count) FILTER (WHERE count < ${min_count}) AS BIGINT),
       CAST(sum(continuations) FILTER (WHERE count < ${min_count}) AS BIGINT)
FROM ${cells} AS cells
GROUP BY ${context}
HAVING min(cells.count) < ${min_count} AND (${n} = 2 OR sum(cells.count) >= ${min_count})
