-- endings: one row per n-gram, in the table's order, with the probability of the n-gram without its first token.
SELECT probability
FROM _luna.counts_${n} AS ngrams
JOIN ${endings} AS endings ON ${same_ids}
ORDER BY ngrams.rowid;
