-- How do documents begin? One row per first token. A NULL context is the start of a document.
SELECT token, count, probability
FROM transitions_2
WHERE w1 IS NULL
ORDER BY count DESC, token;
