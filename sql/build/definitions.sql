-- definitions: one row per view or macro in the main schema of a file.
SELECT 'VIEW' AS kind, view_name AS name, comment
FROM duckdb_views()
WHERE database_name = $catalog AND schema_name = 'main' AND NOT internal
UNION
SELECT CASE function_type WHEN 'table_macro' THEN 'MACRO TABLE' ELSE 'MACRO' END, function_name, comment
FROM duckdb_functions()
WHERE database_name = $catalog AND schema_name = 'main' AND NOT internal;
