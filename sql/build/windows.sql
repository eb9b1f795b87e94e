-- windows: one row per position from $start up to $stop: its token and the next few, packed.
-- From the end of its document on, a window holds zeros.
WITH slid AS (
    -- OVER () streams in stored order, many times faster than PARTITION BY doc_id ORDER BY position.
    SELECT rowid AS slot, rowid - row_number() OVER () AS drift, id AS next_1 ${ahead}
    FROM ${text}positions
    WHERE rowid >= $start AND rowid < $stop + ${order}
),
stopped AS (
    SELECT slot, ${stopped}
    FROM slid
    -- Rows out of order would give wrong neighbours in silence.
    WHERE CASE WHEN drift = $start - 1 THEN slot < $stop ELSE error('positions arrived out of order') END
)
SELECT ${keys}
FROM stopped
