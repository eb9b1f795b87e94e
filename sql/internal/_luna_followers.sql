-- _luna_followers: Internal. One row per id that follows a list of tokens, with its count. A NULL token is a document's start.
CREATE MACRO _luna_followers(token_list) AS TABLE
WITH asked AS (
    SELECT place, coalesce(id, CASE WHEN typed.token IS NULL THEN 0 ELSE -1 END) AS id, count
    FROM unnest(token_list) WITH ORDINALITY AS typed(token, place)
    LEFT JOIN _luna.types USING (token)
),
context AS (
    SELECT ${context_ids},
           list(id ORDER BY place) AS ids, count(*) AS size,
           min({is_start: id = 0, times: coalesce(count, 0), place: place, id: id}) AS rarest
    FROM asked
),
-- Past the stored order, look around each occurrence of the rarest token.
around AS (
    SELECT positions.rowid AS anchor, size, anchor - rarest.place + unnest(range(1, size + 2)) AS slot, unnest(ids) AS wanted
    FROM _luna.positions
    JOIN context ON positions.id = rarest.id
),
traced AS (
    SELECT coalesce(max(id) FILTER (wanted IS NULL), 0) AS id  -- nothing follows the last document but its end
    FROM around
    JOIN _luna.positions ON positions.rowid = slot
    GROUP BY anchor, size
    HAVING count(*) FILTER (id = wanted) = size
)
SELECT id, count FROM _luna.cells JOIN context USING (${context_columns}) WHERE n = len(token_list) + 1 AND n <= ${answered}
UNION ALL
SELECT id, count(*) FROM traced WHERE len(token_list) >= ${answered} GROUP BY id;
