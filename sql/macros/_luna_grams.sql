-- _luna_grams: Internal. One row per window of a length: its width, a hash of its ids, its document and its first rowid.
-- One that leaves its document holds a 0, and so matches no text.
CREATE MACRO _luna_grams(n) AS TABLE
SELECT n AS width, hash(*COLUMNS('^w[0-9]')) AS key, doc_id, slot
FROM _luna_windows(n);
