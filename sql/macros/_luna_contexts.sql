-- _luna_contexts: Internal. One row per type and neighbour with a positive PMI. A neighbour on the left has a negative number.
CREATE MACRO _luna_contexts(word_text) AS TABLE
SELECT CASE WHEN side > 0 THEN w1 ELSE w2 END AS id, CASE WHEN side > 0 THEN w2 ELSE -w1 END AS context, pmi
FROM _luna_association(word_text, 1, NULL), (VALUES (1), (-1)) AS sides(side)
WHERE pmi > 0 AND count >= _luna_needs(1);
