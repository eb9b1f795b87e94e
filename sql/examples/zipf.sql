-- Zipf's law says that rank times count is roughly constant. One row per token type.
SELECT row_number() OVER (ORDER BY count DESC, token) AS rank, token, count, rank * count AS product
FROM vocabulary
ORDER BY rank;
