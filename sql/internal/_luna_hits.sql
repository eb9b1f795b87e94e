-- _luna_hits: Internal. One row per occurrence of some phrases: phrase, doc_id, and the rowids of its first and last token.
-- The table that is named has a row for each type that fits a place of a phrase: phrase, size, place, id, count.
CREATE MACRO _luna_hits(fitting_table) AS TABLE
WITH rarest AS (
    SELECT phrase, arg_min(place, total) AS place
    FROM (SELECT phrase, place, sum(count) AS total FROM query_table(fitting_table) GROUP BY ALL)
    GROUP BY phrase
),
expected AS (
    SELECT phrase, size, doc_id, positions.rowid - place + 1 AS first_slot, unnest(range(1, size + 1)) AS tested
    FROM _luna.positions
    JOIN (FROM query_table(fitting_table) SEMI JOIN rarest USING (phrase, place)) USING (id)
)
SELECT phrase, expected.doc_id, first_slot, first_slot + size - 1 AS last_slot
FROM expected
JOIN _luna.positions ON positions.rowid = first_slot + tested - 1
SEMI JOIN query_table(fitting_table) AS fits ON fits.phrase = expected.phrase AND fits.place = tested AND fits.id = positions.id
GROUP BY phrase, expected.doc_id, first_slot, size
HAVING count(*) = size;
