-- slice_ids: one row per code of each slice, with the id that replaces it. An unused code has none.
SELECT coalesce(id, -1) AS id
FROM memory.slice_tokens
LEFT JOIN memory.dictionary USING (token)
ORDER BY slice, code;
