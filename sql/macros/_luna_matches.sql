-- _luna_matches: Internal. One row per occurrence of a list of tokens, of any length: its document and the rowid of its first token.
CREATE MACRO _luna_matches(token_list) AS TABLE
WITH phrase AS MATERIALIZED (FROM _luna_phrase(token_list)),
-- Only the places that the rarest token allows are checked against the others.
rarest AS (FROM phrase ORDER BY id = 0, count NULLS FIRST LIMIT 1),
candidates AS (
    SELECT doc_id, positions.rowid - place + 1 AS start FROM _luna.positions JOIN rarest USING (id)
),
expected AS (
    SELECT doc_id, start, start + place - 1 AS slot, id FROM candidates, phrase
)
SELECT expected.doc_id, start
FROM expected
JOIN _luna.positions ON positions.rowid = slot AND positions.id = expected.id
GROUP BY ALL
HAVING count(*) = (SELECT count(*) FROM phrase);
