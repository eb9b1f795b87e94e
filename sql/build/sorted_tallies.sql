-- sorted: one row per distinct window, in the order of its ids, with how often it occurs.
CREATE TABLE memory.sorted AS
SELECT ${keys}, sum(times)::BIGINT AS times
FROM ${windows}
GROUP BY ${keys}
ORDER BY ${keys};
