-- What comes just before "Lily"? One row per preceding token.
SELECT w1 AS token, count
FROM bigrams
WHERE w2 = 'Lily'
ORDER BY count DESC, token;
