-- dictionary: one row per token type. Ids follow the text, so one sort order serves a lookup by
-- either, and a tie broken by id is broken alphabetically.
CREATE TABLE memory.dictionary AS
SELECT (row_number() OVER (ORDER BY token))::INTEGER AS id, token, sum(documents)::BIGINT AS documents
FROM memory.slice_tokens
WHERE slice_tokens.documents > 0
GROUP BY token;
