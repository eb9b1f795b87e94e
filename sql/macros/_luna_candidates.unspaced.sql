-- _luna_candidates: Internal. One row per place where a list of tokens could start, judging by its first six.
-- No character is rare enough to start from.
CREATE MACRO _luna_candidates(token_list) AS TABLE
SELECT doc_id, slot AS start
FROM _luna_windows(6),
     (
         SELECT max(id) FILTER (place = 1) AS id1, max(id) FILTER (place = 2) AS id2, max(id) FILTER (place = 3) AS id3,
                max(id) FILTER (place = 4) AS id4, max(id) FILTER (place = 5) AS id5, max(id) FILTER (place = 6) AS id6
         FROM _luna_phrase(token_list)
     )
WHERE CASE WHEN w1 = id1 THEN
    w2 = coalesce(id2, w2) AND w3 = coalesce(id3, w3) AND w4 = coalesce(id4, w4) AND w5 = coalesce(id5, w5) AND w6 = coalesce(id6, w6)
END;
