-- _luna_candidates: Internal. One row per place where a list of tokens could start, judging by its rarest token alone.
CREATE MACRO _luna_candidates(token_list) AS TABLE
SELECT doc_id, positions.rowid - place + 1 AS start
FROM _luna.positions
JOIN (FROM _luna_phrase(token_list) ORDER BY id = 0, count NULLS FIRST LIMIT 1) AS rarest USING (id);
