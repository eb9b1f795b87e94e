-- _luna_substrings: Internal. One row per occurrence of some phrases in the plain text, overlaps included: phrase, doc_id,
-- and how many characters come before its start and its end.
CREATE MACRO _luna_substrings(phrase_list, any_case) AS TABLE
WITH asked AS (
    SELECT DISTINCT phrase, _luna_plain(_luna_normalize(phrase), any_case) AS needle FROM unnest(phrase_list) AS typed(phrase)
),
wanted AS (
    SELECT phrase, length(needle) AS size, unnest(range(size)) AS place, unnest(string_split(needle, '')) AS letter FROM asked
),
letters AS (
    SELECT phrase, doc_id, unnest(range(length(body))) AS place, unnest(string_split(body, '')) AS letter
    FROM (SELECT doc_id, _luna_plain(text, any_case) AS body FROM documents)
    JOIN asked ON needle <> '' AND contains(body, needle)
)
-- Each letter that the two share is a vote for where the phrase starts. An occurrence has all the votes.
SELECT phrase, doc_id, letters.place - wanted.place AS opening, opening + size AS closing
FROM letters
JOIN wanted USING (phrase, letter)
GROUP BY phrase, doc_id, opening, size
HAVING count(*) = size;
