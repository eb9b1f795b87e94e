-- Which documents repeat themselves most? One row per document, with its type-token ratio.
SELECT doc_id, count(*) AS tokens, count(DISTINCT token) AS types, types / count(*) AS ratio
FROM tokens
GROUP BY doc_id
ORDER BY ratio, doc_id;
