-- runs: one row per window, sorted. seen is the number of windows up to and including it.
CREATE TABLE memory.sorted AS
FROM ${windows}
ORDER BY ${keys};

CREATE OR REPLACE VIEW memory.runs AS
SELECT ${keys}, row_number() OVER () AS seen
FROM memory.sorted;
