-- top_ngrams: One row per n-gram of a length, commonest first: ngram, count, per_million.
-- Give top := 20 rather than LIMIT 20: it cuts the list before the ids get their text back.
CREATE MACRO top_ngrams(ngram_length, top := NULL) AS TABLE
WITH counted AS (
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
            SELECT unnest([ids[first : first + ngram_length - 1] FOR first IN range(1, len(ids) - ngram_length + 2)]) AS ids
            FROM (SELECT list(id ORDER BY rowid) AS ids FROM _luna.positions WHERE id <> 0 GROUP BY doc_id)
        )
        WHERE ngram_length > ${order}
        GROUP BY ids
        ORDER BY count DESC, ids
        LIMIT top
    )
),
spelled AS (
    SELECT ids, pieces.count, string_agg(token, ${between_tokens} ORDER BY place) AS ngram
    FROM (SELECT ids, count, unnest(ids) AS id, generate_subscripts(ids, 1) AS place FROM counted) AS pieces
    JOIN _luna.types USING (id)
    GROUP BY ALL
)
SELECT ngram, count, count * 1e6 / (SELECT total FROM _luna.orders WHERE ngram_order = 1) AS per_million
FROM spelled
ORDER BY count DESC, ids;
