-- _luna.labels: one row per id, with the boundary as NULL. An inner join to it lets a filter on
-- the text reach the zone maps, which an outer join to _luna.types would not.
CREATE VIEW _luna.labels AS
SELECT id, token FROM _luna.types
UNION ALL
SELECT 0, NULL;
