-- ngrams_n: One row per distinct ${n}-gram. None crosses from one document to the next.
-- If the file was built with --min-count, rarer ones above order 1 have no row.
--   w#: Token # of the n-gram.
--   count: How often the n-gram occurs.
CREATE VIEW ${name} AS
SELECT ${tokens}, counts.count
FROM _luna.counts_${n} AS counts
${joins};  -- a boundary is no type, so these joins leave its rows out
