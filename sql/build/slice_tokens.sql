-- slice_tokens: one row per token type of each slice of documents, with its code in that slice
-- and the number of the slice's documents that hold it.
CREATE TABLE memory.slice_tokens (slice INTEGER, code INTEGER, token VARCHAR, documents BIGINT);
