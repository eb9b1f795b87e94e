-- _luna.forms: one row per document that was a row of a table: its fields as JSON, and if several of them make up its
-- text, the line of the text with which each ends.
CREATE TABLE _luna.forms (doc_id BIGINT, fields VARCHAR, lines INTEGER[]);
