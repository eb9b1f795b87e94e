-- _luna.spans: one row per document: the rowid of its opening row in _luna.positions, its length, and the norm of its
-- bag of words under each weighting. Without those, every search would have to count every document's words.
CREATE TABLE ${text}spans AS
FROM weighed;
