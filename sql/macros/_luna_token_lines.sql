-- _luna_token_lines: Internal. One row per document with one of the first occurrences of a pattern: its pieces, and where among them.
CREATE MACRO _luna_token_lines(pattern, pattern_length, any_case, condition, top) AS TABLE
SELECT doc_id, _luna_spelled(text) AS pieces, places, pattern_length AS size
FROM documents
JOIN (
    SELECT doc_id, list(first_slot - start) AS places
    FROM (FROM _luna_hits(pattern, pattern_length, any_case) SEMI JOIN _luna_chosen(condition) USING (doc_id) ORDER BY first_slot LIMIT top)
    JOIN _luna.spans USING (doc_id)
    GROUP BY doc_id
) USING (doc_id);
