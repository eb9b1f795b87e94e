-- next_tokens: One row per token seen after a context of any length, likeliest first: token, count, probability.
-- A NULL token is the end of a document. With at_start := true, the context must begin a document.
CREATE MACRO next_tokens(context_text, at_start := false) AS TABLE
WITH followers AS (
    SELECT id, count, count / sum(count) OVER () AS probability
    FROM _luna_followers(CASE WHEN at_start THEN [NULL] ELSE [] END || tokenize(context_text))
)
SELECT CASE WHEN id = -2 THEN '⟨rare⟩' ELSE types.token END AS token, followers.count, probability
FROM followers
LEFT JOIN _luna.types USING (id)
ORDER BY id = -2, followers.count DESC, types.token NULLS LAST;  -- ties must not depend on thread order
