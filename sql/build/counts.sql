-- _luna.counts_n: one row per distinct n-gram, sorted by its ids.
-- Id 0 is a document's start in the first column and its end in the last.
-- The windows that begin with one n-gram are a run of sorted rows, so its count is the run's length.
INSERT INTO ${whole}counts_${n}
WITH marked AS (
    SELECT ${keys}, seen, coalesce(${next_row_differs}, true) AS ends_run
    FROM memory.runs
),
measured AS (
    SELECT ${ids}, seen - lag(seen, 1, 0) OVER () AS count
    FROM marked
    WHERE ends_run
)
FROM measured
WHERE ${no_boundary_inside};
