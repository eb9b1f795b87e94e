-- windows: one row per position in a slice of the documents: its token and the next few, packed.
-- A window may run on into the next document. That is harmless, because a boundary lies between them
-- and counts.sql keeps no n-gram with a boundary inside it.
WITH slid AS (
    -- OVER () streams in stored order, many times faster than PARTITION BY doc_id ORDER BY position.
    SELECT rowid - row_number() OVER () AS drift, id AS w1 ${ahead}
    FROM ${text}positions
    WHERE rowid >= $start AND rowid < $stop
)
SELECT ${keys}
FROM slid
-- Rows out of order would give wrong neighbours in silence.
WHERE CASE WHEN drift = $start - 1 THEN true ELSE error('positions arrived out of order') END
