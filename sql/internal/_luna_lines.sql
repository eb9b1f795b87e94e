-- _luna_lines: Internal. The rows of a table with doc_id, opening and closing, each with that stretch of its document as it
-- was written (spelled), and the text before and after it. The places are widths, or else count the plain text's characters.
CREATE MACRO _luna_lines(stretches_table, by_letters, context_width) AS TABLE
WITH holders AS (
    SELECT doc_id, CASE WHEN by_letters THEN text ELSE ${spelled} END AS text
    FROM documents WHERE doc_id IN (SELECT doc_id FROM query_table(stretches_table))
),
letters AS (
    SELECT doc_id, place, CASE WHEN by_letters THEN length(plain) ELSE _luna_width(plain) END AS own
    FROM (SELECT doc_id, unnest(range(1, length(text) + 1)) AS place, _luna_plain(unnest(string_split(text, '')), false) AS plain FROM holders)
),
measured AS (
    SELECT doc_id, place, sum(own) OVER (PARTITION BY doc_id ORDER BY place) AS reached FROM letters WHERE own > 0
),
placed AS (
    SELECT hit.*, text, one.place AS first_letter,
           other.place + length(regexp_extract(text[other.place + 1:other.place + 9], ${clinging})) AS last_letter
    FROM query_table(stretches_table) AS hit
    ASOF JOIN measured AS one ON one.doc_id = hit.doc_id AND opening < one.reached
    ASOF JOIN measured AS other ON other.doc_id = hit.doc_id AND closing <= other.reached
    JOIN holders ON holders.doc_id = hit.doc_id
)
SELECT * EXCLUDE (text),
       right(left(text, first_letter - 1), context_width) AS before,
       text[first_letter:last_letter] AS spelled,
       substr(text, last_letter + 1, context_width) AS after
FROM placed;
