-- _luna_stretches: Internal. The rows of a table with doc_id, first_slot and last_slot, with the width of the document's tokens
-- before the opening and the closing of each.
CREATE MACRO _luna_stretches(hits_table) AS TABLE
WITH measured AS (
    SELECT positions.rowid AS slot, CASE WHEN ${in_bytes} THEN 1 ELSE _luna_width(token) END AS own,
           sum(own) OVER (PARTITION BY doc_id ORDER BY slot) AS reached
    FROM _luna.positions
    JOIN _luna.types USING (id)
    WHERE doc_id IN (SELECT doc_id FROM query_table(hits_table))
)
SELECT hit.*, one.reached - one.own AS opening, other.reached AS closing
FROM query_table(hits_table) AS hit
JOIN measured AS one ON one.slot = first_slot
JOIN measured AS other ON other.slot = last_slot;
