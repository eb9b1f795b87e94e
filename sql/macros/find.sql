-- find: One row per occurrence of a phrase, in reading order and as the document spells it: doc_id, left_context, match,
-- right_context. * is a token or part of one, and \* a star, unless as_substring. width counts characters.
CREATE MACRO find(phrase_text, width := 40, top := NULL, as_substring := false, ignore_case := false, condition := NULL) AS TABLE
SELECT doc_id, right(before || left(spaced, length(spaced) - length(match)), width) AS left_context, match, left(after, width) AS right_context
FROM (
    SELECT doc_id, place,
           -- No character takes more than four pieces.
           coalesce(array_to_string(pieces[greatest(place - 4 * width, 1):place - 1], ''), '') AS before,
           array_to_string(pieces[place:place + size - 1], '') AS spaced,
           CASE WHEN as_substring THEN spaced ELSE _luna_trimmed(spaced) END AS match,
           coalesce(array_to_string(pieces[place + size:place + size + 4 * width], ''), '') AS after
    FROM (
        SELECT doc_id, pieces, size, unnest(places) AS place
        FROM (
            FROM _luna_token_lines(phrase_text, len(_luna_starred(phrase_text, false, 'a')), ignore_case, condition, top)
            WHERE NOT as_substring AND (${spaced} OR contains(phrase_text, '*'))
            UNION ALL
            -- Under char and byte, a phrase's tokens are a substring.
            FROM _luna_substring_lines(_luna_plain(_luna_normalize(phrase_text), ignore_case), ignore_case, condition, top)
            WHERE as_substring OR NOT (${spaced} OR contains(phrase_text, '*'))
        )
    )
)
ORDER BY doc_id, place
LIMIT top;
