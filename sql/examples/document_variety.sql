-- Which documents repeat themselves most? One row per document of 50 tokens or more, with its standardised type-token ratio.
-- The plain ratio falls as a text grows, so this is the mean over each whole stretch of 50 tokens.
WITH stretches AS (
    SELECT doc_id, count(*) AS tokens, count(DISTINCT token) AS types
    FROM tokens
    GROUP BY doc_id, (position - 1) // 50
)
SELECT doc_id, sum(tokens) AS tokens, avg(types) FILTER (tokens = 50) / 50 AS ratio
FROM stretches
GROUP BY doc_id
HAVING ratio IS NOT NULL
ORDER BY ratio, doc_id;
