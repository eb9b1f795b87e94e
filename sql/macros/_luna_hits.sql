-- _luna_hits: Internal. One row per occurrence of a pattern of some length: its document and the rowid of its first token.
CREATE MACRO _luna_hits(pattern, pattern_length, any_case) AS TABLE
FROM _luna_candidate_hits(pattern, any_case)
WHERE pattern_length = 1
UNION ALL
SELECT expected.doc_id, first_slot
FROM (
    SELECT *, unnest(range(1, pattern_length + 1)) AS tested FROM _luna_candidate_hits(pattern, any_case) WHERE pattern_length > 1
) AS expected
JOIN _luna.positions ON positions.rowid = first_slot + tested - 1
SEMI JOIN _luna_fitting(pattern, any_case) AS fitting ON fitting.place = tested AND fitting.id = positions.id
GROUP BY ALL
HAVING count(*) = pattern_length;
