-- _luna_traced_followers: Internal. _luna_followers, from positions. Nothing follows the last document but its end.
CREATE MACRO _luna_traced_followers(token_list) AS TABLE
SELECT coalesce(id, 0) AS id, count(*) AS count
FROM _luna_matches(token_list) AS matches
LEFT JOIN _luna.positions ON positions.rowid = start + len(token_list)
GROUP BY ALL;
