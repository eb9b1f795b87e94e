-- _luna.spans: one row per document: the rowid of its opening row in _luna.positions, its length, and the norm of its
-- bag of words under each weighting. Without those, every search would have to count every document's words.
CREATE TABLE _luna.spans AS
SELECT doc_id, (ends - rows)::BIGINT AS start, (rows - 1)::BIGINT AS tokens, count_norm, plain_norm, sklearn_norm
FROM lengths;
