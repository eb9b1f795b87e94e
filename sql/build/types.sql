-- _luna.types: one row per token type, sorted by id and so by token.
CREATE TABLE _luna.types AS
SELECT id, token, count, documents
FROM memory.dictionary
JOIN _luna.counts_1 ON w1 = id
ORDER BY id;
