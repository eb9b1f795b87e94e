-- next_tokens: One row per token seen after a context of any length, likeliest first: token, count, probability.
-- A NULL token is the end of a document. With at_start := true, the context must begin a document.
CREATE MACRO next_tokens(context_text, at_start := false) AS TABLE
FROM _luna_next(CASE WHEN at_start THEN [NULL] ELSE [] END || tokenize(context_text));
