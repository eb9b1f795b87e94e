-- _luna_pairs: Internal. One row per token and later token within reach in one document, with their count. Given a word, one is that word.
CREATE MACRO _luna_pairs(word_text, reach, condition) AS TABLE
SELECT c1 AS w1, id AS w2, count
FROM _luna.cells
WHERE n = 2 AND _luna_from_bigrams(reach, condition) AND c1 <> 0 AND id > 0 AND (word_text IS NULL OR _luna_id(word_text) IN (c1, id))
UNION ALL
SELECT w1, w2, count(*)
FROM (
    SELECT asked, ids[1] AS w1, unnest(ids[2:coalesce(list_position(ids, 0) - 1, -1)]) AS w2
    FROM (
        SELECT asked, [*COLUMNS('^w')] AS ids, asked IN (*COLUMNS('^w')) AS holds_it
        FROM _luna_windows(reach + 1), (SELECT _luna_id(word_text) AS asked)
        WHERE condition IS NULL OR doc_id IN (SELECT doc_id FROM _luna_chosen(condition))
    )
    WHERE word_text IS NULL OR holds_it
)
WHERE NOT _luna_from_bigrams(reach, condition) AND (word_text IS NULL OR asked IN (w1, w2))
GROUP BY ALL;
