-- _luna_traced_followers: Internal. _luna_followers, from positions, starting from each occurrence of the rarest token.
-- The list is named once, because each mention tokenises again.
CREATE MACRO _luna_traced_followers(token_list) AS TABLE
SELECT id, count(*) AS count
FROM (
    -- Nothing follows the last document but its end.
    SELECT coalesce(max(id) FILTER (wanted IS NULL), 0) AS id
    FROM (
        SELECT positions.rowid AS anchor, size, positions.rowid - rarest[3] + unnest(range(1, size + 2)) AS slot, unnest(ids) AS wanted
        FROM _luna.positions
        JOIN (
            SELECT list(id ORDER BY place) AS ids, count(*) AS size, min([(id = 0)::BIGINT, coalesce(count, 0), place, id]) AS rarest
            FROM _luna_phrase(token_list)
        ) ON id = rarest[4]::INTEGER
    )
    JOIN _luna.positions ON positions.rowid = slot
    GROUP BY anchor, size
    HAVING count(*) FILTER (id = wanted) = size
)
GROUP BY id;
