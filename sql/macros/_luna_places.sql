-- _luna_places: Internal. One row per token of a pattern: its place, and the token itself or else a LIKE pattern for it.
CREATE MACRO _luna_places(pattern, any_case) AS TABLE
SELECT place,
       CASE WHEN one = other THEN one END AS token,
       CASE WHEN one <> other THEN array_to_string(list_transform(
           string_split(one, ''), lambda letter, i: CASE WHEN letter = other[i] THEN '\' || letter ELSE '%' END
       ), '') END AS likeness
FROM (
    -- The pattern is split with one letter for each star, then with another. Where the two differ, there was a star.
    SELECT generate_subscripts(ones, 1) AS place, unnest(ones) AS one, unnest(others) AS other
    FROM (SELECT _luna_starred(pattern, any_case, 'a') AS ones, _luna_starred(pattern, any_case, 'b') AS others)
);
