-- document_terms: One row per document and distinct token in it: the bag of words.
--   doc_id: The document, as in the table documents.
--   token: The token's text.
--   count: How often the document holds it.
CREATE VIEW document_terms AS
SELECT doc_id, token, bags.count
FROM (SELECT doc_id, id, count(*) AS count FROM _luna.positions GROUP BY ALL) AS bags
JOIN _luna.types USING (id);
