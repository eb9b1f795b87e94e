-- slice_ids: one row per code of each slice, with the id that replaces it and its weights. An unused code has none.
CREATE TABLE memory.slice_ids AS
SELECT slice,
       coalesce(id, -1) AS id,
       coalesce(_luna_idf('plain', dictionary.documents, ${documents}), 0) AS plain,
       coalesce(_luna_idf('sklearn', dictionary.documents, ${documents}), 0) AS sklearn
FROM memory.slice_tokens
LEFT JOIN memory.dictionary USING (token)
ORDER BY slice, code;
