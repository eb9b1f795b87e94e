-- _luna_many_substrings: Internal. One row of phrase, doc_id and 1 per occurrence. Each byte of the text is looked up, however many phrases.
CREATE MACRO _luna_many_substrings(phrase_list, any_case) AS TABLE
SELECT phrase, doc_id, 1 AS count
FROM (
    SELECT doc_id, body, place, body[place:place + width - 1] AS opening, width
    FROM (
        SELECT doc_id, body, unnest(range(1, least(octet_length(body), 512) + 1)) AS place
        FROM (
            -- Overlapping blocks, cut in two steps, because a slice costs as much as the text that it is taken from.
            SELECT doc_id, part[first_byte:first_byte + 510 + longest] AS body
            FROM (
                SELECT *, unnest(range(1, least(octet_length(part), 131072) + 1, 512)) AS first_byte
                FROM (
                    SELECT doc_id, longest, whole[first_byte:first_byte + 131070 + longest] AS part
                    FROM (
                        SELECT *, unnest(range(1, octet_length(whole) + 1, 131072)) AS first_byte
                        FROM (SELECT doc_id, encode(_luna_plain(text, any_case)) AS whole FROM documents),
                             (SELECT max(strlen(plain)) AS longest FROM _luna_asked_phrases(phrase_list, any_case))
                    )
                )
            )
        )
    ), (SELECT DISTINCT _luna_opening_bytes(plain) AS width FROM _luna_asked_phrases(phrase_list, any_case))
)
JOIN (
    SELECT phrase, encode(plain) AS needle, _luna_opening_bytes(plain) AS width, needle[:width] AS opening
    FROM _luna_asked_phrases(phrase_list, any_case)
) USING (width, opening)
WHERE CASE WHEN body[place:place + octet_length(needle) - 1] = needle THEN true END;  -- CASE keeps it out of the join
