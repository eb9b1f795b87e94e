-- runs: one row per distinct window, sorted. seen is the number of windows up to and including it.
CREATE TABLE memory.sorted AS
SELECT ${keys}, (sum(sum(times)::BIGINT) OVER (ORDER BY ${keys} ROWS UNBOUNDED PRECEDING))::BIGINT AS seen
FROM memory.windows
GROUP BY ${keys}
ORDER BY ${keys};

DROP TABLE memory.windows;

CREATE VIEW memory.runs AS
FROM memory.sorted;
