-- _luna_candidate_hits: Internal. One row per place where a pattern could start, judging by the place in it that the fewest tokens fit.
CREATE MACRO _luna_candidate_hits(pattern, any_case) AS TABLE
SELECT doc_id, positions.rowid - place + 1 AS first_slot
FROM _luna.positions
JOIN (
    SELECT place, unnest(ids) AS id
    FROM (SELECT place, list(id) AS ids FROM _luna_fitting(pattern, any_case) GROUP BY place ORDER BY sum(count), place LIMIT 1)
) USING (id);
