-- vocabulary: One row per distinct token.
--   token: The token's text.
--   count: How often it occurs.
--   documents: How many documents hold it.
CREATE VIEW vocabulary AS
SELECT token, count, documents
FROM _luna.types;
