-- _luna_seen_grams: Internal. The key, as in _luna_grams, of every n-gram of a length. The counts are shorter than the positions.
CREATE MACRO _luna_seen_grams(n) AS TABLE
SELECT hash(*COLUMNS('^w[0-9]')) AS key
FROM query(format(CASE WHEN n <= ${answered} THEN 'FROM _luna.counts_{}' ELSE 'FROM _luna_windows({})' END, n::INTEGER));
