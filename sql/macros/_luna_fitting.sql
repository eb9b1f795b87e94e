-- _luna_fitting: Internal. One row per place in a pattern and type that fits there: place, id, count.
CREATE MACRO _luna_fitting(pattern, any_case) AS TABLE
SELECT place, id, count
FROM _luna_places(pattern, any_case) AS places
JOIN _luna.types ON _luna_caseless(types.token, any_case) = places.token
UNION ALL
SELECT place, id, count
FROM (FROM _luna_places(pattern, any_case) WHERE likeness IS NOT NULL)
JOIN _luna.types ON likeness = '%' OR _luna_caseless(types.token, any_case) LIKE likeness ESCAPE '\';
