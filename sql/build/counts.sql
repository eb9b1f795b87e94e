-- A table of counts: one row per distinct n-gram of its highest order, sorted by the ids.
-- Id 0 is a document's start in the first column and its end in any other.
-- The windows that begin with one n-gram are a run of sorted rows, so its count is the run's length.
INSERT INTO ${table}
WITH marked AS (
    SELECT ${keys}, ${seen} AS seen, ${ends_runs}
    FROM memory.sorted
    WHERE k1 BETWEEN $least AND $most
),
carried AS (
    -- For each order, how many windows had been seen when its last run ended.
    SELECT ${ids}, ${reached}
    FROM marked
    WHERE ends_${highest}
),
measured AS (
    SELECT ${id_names}, ${lengths}
    FROM carried
)
FROM measured
WHERE ${no_boundary_inside};
