-- tally: one row per distinct window of a slice, with how often it occurs there.
SELECT *, count(*) AS times
FROM (${windows})
GROUP BY ALL
