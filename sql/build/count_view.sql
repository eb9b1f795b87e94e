-- counts_n, for an order that shares long_counts with others. An n-gram's count stands in the last row that begins with it.
CREATE VIEW ${whole}counts_${n} AS
SELECT ${ids}, count_${n}::BIGINT AS count, rowid
FROM ${whole}long_counts
WHERE count_${n} > 0;
