-- _luna_chosen: Internal. One row per document that meets a condition, with its value in a column. Either may be NULL.
CREATE MACRO _luna_chosen(condition, column_name := NULL) AS TABLE
FROM query(format(
    $$
    SELECT doc_id, {0} AS part
    FROM documents
    WHERE CASE WHEN typeof({1}) = 'BOOLEAN' THEN {1} ELSE error('condition must be true or false') END
    $$,
    coalesce('"' || replace(column_name::VARCHAR, '"', '""') || '"', 'NULL::VARCHAR'),
    '(' || coalesce(condition::VARCHAR, 'true') || chr(10) || ')'
));
