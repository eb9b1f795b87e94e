-- After which tokens is the next one easiest to guess? One row per context seen 20 times or more.
SELECT w1 AS context, sum(count) AS seen, sum(probability * log2(1 / probability)) AS entropy_bits
FROM transitions_2
WHERE w1 IS NOT NULL
GROUP BY w1
HAVING seen >= 20
ORDER BY entropy_bits, context;
