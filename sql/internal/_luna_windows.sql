-- _luna_windows: Internal. One row per position: its document, its rowid, and the ids w1, w2, … from there on.
-- A window that leaves its document holds a 0.
CREATE MACRO _luna_windows(window_length, attribute := NULL) AS TABLE
SELECT * EXCLUDE (drift)
FROM query(format(
    'SELECT doc_id, rowid AS slot, {} AS drift, id AS w1 {} FROM {}',
    CASE WHEN window_length > 1 THEN 'rowid - row_number() OVER ()' ELSE '-1' END,
    _luna_each(', lead(id, # - 1, 0) OVER () AS w#', range(2, window_length + 1)),
    _luna_layer('positions', attribute)
))
-- The window streams, so rows out of order would give wrong neighbours in silence.
WHERE CASE WHEN drift = -1 THEN true ELSE error('this macro needs SET preserve_insertion_order = true') END;
