-- _luna_selection: Internal. One row per type in the documents that meet a condition: id, token, count.
CREATE MACRO _luna_selection(condition) AS TABLE
SELECT id, token, count FROM _luna.types WHERE condition IS NULL
UNION ALL
SELECT id, token, counted.count
FROM (SELECT id, count(*) AS count FROM _luna.positions SEMI JOIN _luna_chosen(condition) USING (doc_id) GROUP BY id) AS counted
JOIN _luna.types USING (id)
WHERE condition IS NOT NULL;
