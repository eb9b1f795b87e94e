-- _luna_next: Internal. next_tokens for a context that is already a list of tokens.
CREATE MACRO _luna_next(token_list) AS TABLE
SELECT CASE WHEN id = -2 THEN '⟨rare⟩' ELSE types.token END AS token, followers.count, followers.count / total AS probability
FROM (
    SELECT unnest(list(id)) AS id, unnest(list(count)) AS count, sum(count) AS total FROM _luna_followers(token_list)
) AS followers
LEFT JOIN _luna.types USING (id)
ORDER BY id = -2, followers.count DESC, types.token NULLS LAST;  -- ties must not depend on thread order
