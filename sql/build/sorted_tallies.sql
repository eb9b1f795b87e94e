-- runs: one row per distinct window, sorted. seen is the number of windows up to and including it.
CREATE TABLE memory.sorted AS
SELECT ${keys}, (sum(sum(times)::BIGINT) OVER (ORDER BY ${keys} ROWS UNBOUNDED PRECEDING))::BIGINT AS seen
FROM ${windows}
GROUP BY ${keys}
ORDER BY ${keys};

CREATE OR REPLACE VIEW memory.runs AS
FROM memory.sorted;
