-- _luna_marginals: Internal. One row per type, with the number of pairs in which it is first and in which it is second.
-- Every occurrence has a partner at each distance, except where the edge of its document is in the way.
CREATE MACRO _luna_marginals(reach, condition) AS TABLE
SELECT id, (reach * count - coalesce(at_end, 0))::DOUBLE AS as_first, (reach * count - coalesce(at_start, 0))::DOUBLE AS as_second
FROM _luna_selection(condition)
LEFT JOIN (
    SELECT id, sum(at_end) AS at_end, sum(at_start) AS at_start
    FROM (
        SELECT w1 + w2 AS id, (w2 = 0)::INTEGER * count AS at_end, (w1 = 0)::INTEGER * count AS at_start
        FROM _luna.edges
        WHERE _luna_from_bigrams(reach, condition)
        UNION ALL
        SELECT id, greatest(reach - (start + tokens - positions.rowid), 0) AS at_end, greatest(reach - (positions.rowid - start - 1), 0) AS at_start
        FROM _luna.positions
        JOIN (FROM _luna.spans SEMI JOIN _luna_chosen(condition) USING (doc_id)) USING (doc_id)
        WHERE NOT _luna_from_bigrams(reach, condition) AND at_end + at_start > 0
    )
    GROUP BY id
) USING (id);
