-- _luna_contexts: Internal. One row per token and neighbour with a positive PMI: id, context, pmi. A neighbour on the left has a
-- negative number.
CREATE MACRO _luna_contexts(any_case) AS TABLE
SELECT CASE WHEN side > 0 THEN w1 ELSE w2 END AS id, CASE WHEN side > 0 THEN w2 ELSE -w1 END AS context, pmi
FROM _luna_pairs(NULL, 1, NULL, 1, any_case), (VALUES (1), (-1)) AS sides(side)
WHERE pmi > 0;
