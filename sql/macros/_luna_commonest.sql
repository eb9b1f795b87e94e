-- _luna_commonest: Internal. One row for each of the commonest n-grams of a length: its list of ids and its count.
CREATE MACRO _luna_commonest(ngram_length, top) AS TABLE
SELECT [${context_columns}][:ngram_length - 1] || [id] AS ids, count
FROM (
    FROM _luna.cells
    WHERE n = ngram_length AND c1 <> 0 AND id <> 0
    ORDER BY count DESC, ${context_columns}, id
    LIMIT top
)
UNION ALL
-- Past the stored order, count from positions.
(
    SELECT ids, count(*) AS count
    FROM (
        SELECT list(id) OVER (ORDER BY rowid ROWS BETWEEN ngram_length - 1 PRECEDING AND CURRENT ROW) AS ids
        FROM _luna.positions
    )
    WHERE ngram_length > ${order} AND NOT list_contains(ids, 0)
    GROUP BY ids
    ORDER BY count DESC, ids
    LIMIT top
);
