-- find: One row per occurrence of a phrase, in reading order and as the document spells it: doc_id, left_context, match,
-- right_context. * is a token or part of one, and \* a star, unless as_substring. width counts characters.
CREATE MACRO find(phrase_text, width := 40, top := NULL, as_substring := false, ignore_case := false, condition := NULL) AS TABLE
SELECT doc_id, right(before || left(spelled, length(spelled) - length(match)), width) AS left_context, match, left(after, width) AS right_context
FROM (
    SELECT *, CASE WHEN as_substring THEN spelled ELSE _luna_trimmed(spelled) END AS match
    -- Under char and byte, a phrase's tokens are a substring.
    FROM _luna_concordance(phrase_text, as_substring OR NOT (${spaced} OR contains(phrase_text, '*')), ignore_case, condition, top, width)
)
ORDER BY doc_id, place;
