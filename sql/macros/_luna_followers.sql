-- _luna_followers: Internal. One row per id that follows a list of tokens, with its count.
CREATE MACRO _luna_followers(token_list) AS TABLE
SELECT id, count
FROM _luna.cells
JOIN (SELECT ${context_ids} FROM _luna_phrase(token_list)) USING (${context_columns})
WHERE n = len(token_list) + 1 AND len(token_list) < ${answered}
UNION ALL
-- Past the stored order, count from positions. Nothing follows the last document but its end.
SELECT coalesce(id, 0) AS id, count(*)
FROM _luna_matches(token_list) AS matches
LEFT JOIN _luna.positions ON positions.rowid = start + len(token_list)
WHERE len(token_list) >= ${answered}
GROUP BY ALL;
