-- _luna_followers: Internal. One row per id that follows a list of tokens, with its count.
CREATE MACRO _luna_followers(token_list) AS TABLE
SELECT id, count
FROM _luna.cells
JOIN (SELECT ${context_ids} FROM _luna_phrase(token_list)) USING (${context_columns})
WHERE n = len(token_list) + 1 AND n <= ${answered}
UNION ALL
FROM ${far_followers}(token_list)
WHERE len(token_list) >= ${answered};
