-- _luna.spans: one row per document: the rowid of its opening row in _luna.positions, and its length.
CREATE TABLE _luna.spans AS
SELECT doc_id,
       rowid AS start,
       coalesce(lead(rowid) OVER (ORDER BY rowid), (SELECT count(*) FROM _luna.positions)) - rowid - 1 AS tokens
FROM _luna.positions
WHERE id = 0
ORDER BY doc_id;
