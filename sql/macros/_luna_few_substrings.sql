-- _luna_few_substrings: Internal. Rows of phrase, doc_id and count, overlaps included. Each phrase is one search of the text.
CREATE MACRO _luna_few_substrings(phrase_list, any_case) AS TABLE
SELECT phrase, doc_id, CASE WHEN place = 1 THEN apart ELSE 0 END + len(_luna_overlaps(plain, shifts, gap, place < apart)) AS count
FROM (
    SELECT phrase, doc_id, plain, shifts, len(gaps) AS apart, left(unnest(tested), length(plain)) AS gap, generate_subscripts(tested, 1) AS place
    FROM (
        SELECT phrase, doc_id, plain, shifts, string_split(body, plain)[2:] AS gaps, CASE WHEN shifts = [] THEN [''] ELSE gaps END AS tested
        FROM (SELECT doc_id, _luna_plain(text, any_case) AS body FROM documents)
        JOIN (SELECT *, _luna_shifts(plain) AS shifts FROM _luna_asked_phrases(phrase_list, any_case)) ON contains(body, plain)
    )
);
