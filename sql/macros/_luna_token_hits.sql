-- _luna_token_hits: Internal. One row for each of a pattern's first occurrences: its document, first token and length.
CREATE MACRO _luna_token_hits(pattern, any_case, condition, top) AS TABLE
SELECT doc_id, first_slot - start AS place, len(_luna_starred(pattern, any_case, 'a')) AS size
FROM (
    FROM _luna_hits(pattern, len(_luna_starred(pattern, any_case, 'a')), any_case)
    SEMI JOIN _luna_chosen(condition) USING (doc_id)
    ORDER BY first_slot
    LIMIT top
)
JOIN _luna.spans USING (doc_id);
