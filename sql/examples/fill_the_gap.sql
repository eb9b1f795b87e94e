-- Who is "little ... named ..."? One row per way to fill the two gaps.
SELECT w2 AS kind, w4 AS name, count
FROM ngrams_4
WHERE w1 = 'little' AND w3 = 'named'
ORDER BY count DESC, kind, name;
