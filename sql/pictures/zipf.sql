-- zipf: one row per count, highest first, with how many types have it and the first of them.
SELECT count, count(*) AS types, min(token) AS token
FROM vocabulary
GROUP BY count
ORDER BY count DESC;
