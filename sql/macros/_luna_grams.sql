-- _luna_grams: Internal. One row per n-gram of a length inside a document: its width, a hash of its ids, its document and its first rowid.
CREATE MACRO _luna_grams(n) AS TABLE
SELECT n AS width, hash(*COLUMNS('^w[0-9]')) AS key, doc_id, slot
FROM _luna_windows(n)
WHERE least(*COLUMNS('^w[0-9]')) > 0;
