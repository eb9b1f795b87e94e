-- _luna_fitting: Internal. One row per place in a pattern and type that fits there: place, id, count.
CREATE MACRO _luna_fitting(pattern, any_case) AS TABLE
WITH twice AS (
    -- The pattern is split with one letter for each star, then with another. Where the two differ, there was a star.
    SELECT generate_subscripts(ones, 1) AS place, unnest(ones) AS one, unnest(others) AS other
    FROM (SELECT _luna_starred(pattern, any_case, 'a') AS ones, _luna_starred(pattern, any_case, 'b') AS others)
),
starred AS (
    SELECT place, array_to_string(list_transform(
        string_split(one, ''), lambda letter, i: CASE WHEN letter = other[i] THEN '\' || letter ELSE '%' END
    ), '') AS likeness
    FROM twice
    WHERE one <> other
)
SELECT place, id, count FROM twice JOIN _luna.types ON _luna_caseless(token, any_case) = one WHERE one = other
UNION ALL
SELECT place, id, count FROM starred JOIN _luna.types ON likeness = '%' OR _luna_caseless(token, any_case) LIKE likeness ESCAPE '\';
