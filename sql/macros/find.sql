-- find: One row per occurrence of a phrase, in reading order and as the document spells it: doc_id, left_context, match,
-- right_context. * is a token or part of one, and | parts single tokens, unless as_substring. width counts characters.
CREATE MACRO find(phrase_text, width := 40, top := NULL, as_substring := false, ignore_case := false, condition := NULL) AS TABLE
WITH way AS (SELECT as_substring OR (ignore_case AND ${in_bytes} AND NOT regexp_matches(phrase_text, '[*|]')) AS by_letters),  -- a byte has no letter case
chosen AS (SELECT doc_id FROM _luna_chosen(condition)),
fitting AS (
    SELECT '' AS phrase, _luna_pattern_length(CASE WHEN NOT as_substring THEN phrase_text END, ignore_case) AS size, place, id, count
    FROM _luna_fitting(CASE WHEN NOT as_substring THEN phrase_text END, ignore_case), way
    WHERE NOT by_letters
),
earliest AS (FROM _luna_hits('fitting') SEMI JOIN chosen USING (doc_id) ORDER BY first_slot LIMIT nullif(top, 0)),
stretches AS MATERIALIZED (
    SELECT doc_id, opening, closing, false AS by_letters FROM _luna_stretches('earliest')
    UNION ALL
    SELECT doc_id, opening, closing, true
    FROM _luna_substrings((SELECT [phrase_text] FROM way WHERE by_letters), ignore_case)
    SEMI JOIN chosen USING (doc_id)
    ORDER BY doc_id, opening
    LIMIT nullif(top, 0)
)
SELECT doc_id, before AS left_context, spelled AS match, after AS right_context
FROM _luna_lines('stretches', (FROM way), width)
ORDER BY doc_id, opening;
