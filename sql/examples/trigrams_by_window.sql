-- Count trigrams from scratch. One row per trigram: the same rows as the view trigrams.
WITH slid AS (
    SELECT token AS w1, lead(token, 1) OVER reading AS w2, lead(token, 2) OVER reading AS w3
    FROM tokens
    WINDOW reading AS (PARTITION BY doc_id ORDER BY position)
)
SELECT w1, w2, w3, count(*) AS count
FROM slid
WHERE w3 IS NOT NULL
GROUP BY ALL
ORDER BY count DESC, w1, w2, w3;
