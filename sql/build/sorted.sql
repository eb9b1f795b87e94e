-- runs: one row per window, sorted. seen is the number of windows up to and including it.
CREATE TABLE memory.sorted AS
FROM memory.windows
ORDER BY ${keys};

DROP TABLE memory.windows;

CREATE VIEW memory.runs AS
SELECT ${keys}, row_number() OVER () AS seen
FROM memory.sorted;
