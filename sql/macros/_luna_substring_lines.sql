-- _luna_substring_lines: Internal. One row for each of the first documents that hold a substring: its characters, and where among them.
CREATE MACRO _luna_substring_lines(needle, any_case, condition, top) AS TABLE
SELECT doc_id, pieces,
       list_filter(range(1, len(letters) + 1), lambda i: CASE WHEN letters[i] = wanted[1] THEN letters[i:i + size - 1] = wanted END)[:coalesce(top, -1)] AS places,
       size
FROM (
    SELECT doc_id,
           -- A soft hyphen that the unit drops goes with the next character.
           regexp_extract_all(text, CASE WHEN _luna_plain(chr(173), false) = '' THEN '\xAD*[^\xAD]' ELSE '(?s).' END) AS pieces,
           string_split(_luna_plain(text, any_case), '') AS letters,
           string_split(needle, '') AS wanted,
           length(needle) AS size
    FROM (
        SELECT doc_id, text
        FROM documents
        SEMI JOIN _luna_chosen(condition) USING (doc_id)
        WHERE needle <> '' AND contains(_luna_plain(text, any_case), needle)
        ORDER BY doc_id
        LIMIT top
    )
);
