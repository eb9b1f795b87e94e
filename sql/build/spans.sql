-- _luna.spans: one row per document: the rowid of its opening row in _luna.positions, and its length.
CREATE TABLE _luna.spans AS
SELECT doc_id, (ends - rows)::BIGINT AS start, (rows - 1)::BIGINT AS tokens
FROM lengths;
