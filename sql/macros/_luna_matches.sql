-- _luna_matches: Internal. One row per occurrence of a list of tokens, of any length: its document and the rowid of its first token.
CREATE MACRO _luna_matches(token_list) AS TABLE
SELECT expected.doc_id, start
FROM (
    SELECT doc_id, start, start + place - 1 AS slot, id
    FROM _luna_candidates(token_list), _luna_phrase(token_list)
) AS expected
JOIN _luna.positions ON positions.rowid = slot AND positions.id = expected.id
GROUP BY ALL
HAVING count(*) = len(token_list);
