-- _luna.types: one row per token type, sorted by id and so by token.
-- The text is not compressed, because every question looks tokens up in it.
CREATE TABLE _luna.types (id INTEGER, token VARCHAR USING COMPRESSION uncompressed, count BIGINT, documents BIGINT);

INSERT INTO _luna.types
SELECT id, token, count, documents
FROM memory.dictionary
JOIN ${whole}counts_1 ON w1 = id
ORDER BY id;
