-- definitions: one row per view or macro in the main schema of a file, with whether a build made it.
WITH defined AS (
    SELECT 'VIEW' AS kind, view_name AS name, comment
    FROM duckdb_views()
    WHERE database_name = $1 AND schema_name = 'main' AND NOT internal
    UNION
    SELECT CASE function_type WHEN 'table_macro' THEN 'MACRO TABLE' ELSE 'MACRO' END, function_name, comment
    FROM duckdb_functions()
    WHERE database_name = $1 AND schema_name = 'main' AND NOT internal
)
SELECT kind, lower(name), published.name IS NOT NULL AS ours
FROM defined
LEFT JOIN ${catalog}._luna.published USING (name, comment);
