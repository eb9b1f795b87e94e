-- tokens: One row per token of each document.
--   doc_id: The document, as in the table documents.
--   position: The token's place in its document, from 1.
--   token: The token's text.
--   others: An attribute of the token, as the input gave it.
CREATE VIEW tokens AS
SELECT positions.doc_id, positions.rowid - start AS position, types.token ${attributes}
FROM _luna.positions
JOIN _luna.spans USING (doc_id)
JOIN _luna.types USING (id)${joins};
