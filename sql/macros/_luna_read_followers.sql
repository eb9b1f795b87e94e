-- _luna_read_followers: Internal. _luna_followers under char and byte, from the text: no character is rare enough to trace.
CREATE MACRO _luna_read_followers(token_list) AS TABLE
SELECT coalesce(id, 0) AS id, sum(times)::BIGINT AS count
FROM (
    SELECT letter, count(*) AS times
    FROM _luna_letters_after(_luna_joined(token_list), token_list[1] IS NULL)
    GROUP BY letter
)
LEFT JOIN _luna.types ON token = _luna_split(letter)[1]
WHERE _luna_joined(token_list) IS NOT NULL
GROUP BY ALL
UNION ALL
FROM _luna_traced_followers(token_list) WHERE _luna_joined(token_list) IS NULL;
