-- _luna_chosen: Internal. One row per document that meets a condition, with its value in a column. Either may be NULL.
CREATE MACRO _luna_chosen(condition, column_name := NULL) AS TABLE
FROM query(format(
    'SELECT doc_id, {} AS part FROM documents WHERE ({}' || chr(10) || ')',
    coalesce('"' || replace(column_name::VARCHAR, '"', '""') || '"', 'NULL::VARCHAR'),
    coalesce(condition::VARCHAR, 'true')
));
