-- _luna_kinds: Internal. One row per id: its token, in lower case if letter case is ignored, and the lowest id of that token.
CREATE MACRO _luna_kinds(any_case, attribute := NULL) AS TABLE
SELECT id, token, id AS kind FROM query_table(_luna_layer('types', attribute)) WHERE NOT any_case
UNION ALL
SELECT id, _luna_caseless(token, true) AS folded, min(id) OVER (PARTITION BY folded)
FROM query_table(_luna_layer('types', attribute))
WHERE any_case;
