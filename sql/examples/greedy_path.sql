-- Greedy decoding in SQL. One row per step from "Once", each taking the likeliest next token.
WITH RECURSIVE likeliest AS (
    SELECT w1, first(token ORDER BY count DESC, token) AS token
    FROM transitions_2
    GROUP BY w1
),
path(step, token) AS (
    SELECT 0, 'Once'
    UNION ALL
    SELECT step + 1, likeliest.token
    FROM path
    JOIN likeliest ON w1 = path.token
    WHERE step < 12 AND likeliest.token IS NOT NULL
)
FROM path
ORDER BY step;
