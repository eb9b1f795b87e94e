-- _luna.forms: one row per document that was a row of a table: its fields as JSON, the names of those that make up its
-- text, and if they are several, the line of the text with which each ends.
CREATE TABLE _luna.forms (doc_id BIGINT, fields VARCHAR, parts VARCHAR[], lines INTEGER[]);
