-- heatmap: one row per cell among some tokens, and one for each token's likeliest follower. The likeliest come first.
WITH chosen AS (
    SELECT id, token, count FROM _luna.types WHERE token IN (SELECT unnest(?::VARCHAR[]))
),
cells AS (
    SELECT chosen.token AS context, w2, pairs.count / chosen.count AS probability
    FROM _luna.counts_2 AS pairs
    JOIN chosen ON id = w1
    WHERE w2 IN (SELECT id FROM chosen) OR w2 IN (
        SELECT min_by(w2, (-count, w2 = 0, w2)) FROM _luna.counts_2 WHERE w1 IN (SELECT id FROM chosen) AND w2 >= 0 GROUP BY w1
    )
)
SELECT context, token, probability
FROM cells
LEFT JOIN _luna.types ON id = w2
ORDER BY probability DESC, token NULLS LAST;
