-- _luna_few_substrings: Internal. Rows of phrase, doc_id and count, overlaps included. Each phrase is one search of the text.
CREATE MACRO _luna_few_substrings(phrase_list, any_case) AS TABLE
SELECT phrase, doc_id,
       -- Splitting finds the occurrences that do not overlap. Each other one starts inside one of those, and ends in a tail.
       len(gaps) + coalesce(list_sum(list_transform(tails, lambda tail: len(list_filter(
           gaps, lambda gap, i: (gap || CASE WHEN i < len(gaps) THEN plain ELSE '' END) ^@ tail
       )))), 0) AS count
FROM (
    SELECT phrase, doc_id, plain, tails, string_split(body, plain)[2:] AS gaps
    FROM (SELECT doc_id, _luna_plain(text, any_case) AS body FROM documents)
    JOIN (
        SELECT phrase, plain,
               list_transform(
                   list_filter(range(1, length(plain)), lambda shift: plain ^@ plain[shift + 1:]), lambda shift: right(plain, shift)
               ) AS tails
        FROM _luna_asked_phrases(phrase_list, any_case)
    ) ON contains(body, plain)
);
