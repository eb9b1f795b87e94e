-- _luna_fitting: Internal. One row per place in a pattern and type that fits there: place, id, count.
CREATE MACRO _luna_fitting(pattern, any_case) AS TABLE
WITH stretches AS (FROM unnest(_luna_alternatives(pattern)) WITH ORDINALITY AS listed(alternatives, stretch)),
split AS (
    -- Each is split with one letter for each star, then with another. Where the two differ, there was a star.
    SELECT stretch, several, _luna_starred(typed_one, any_case, 'a') AS ones, _luna_starred(typed_one, any_case, 'b') AS others
    FROM (SELECT stretch, len(alternatives) > 1 AS several, unnest(alternatives) AS typed_one FROM stretches)
),
sizes AS (
    SELECT stretch, CASE WHEN bool_and(NOT several OR len(ones) = 1) THEN max(len(ones))
                         ELSE error('in SQL, each alternative must be one token. Use luna find or luna top.') END AS size
    FROM split GROUP BY stretch
),
placed AS (SELECT *, (SELECT coalesce(sum(size), 0) FROM sizes WHERE sizes.stretch < split.stretch) AS earlier FROM split),
twice AS (SELECT earlier::BIGINT + generate_subscripts(ones, 1) AS place, unnest(ones) AS one, unnest(others) AS other FROM placed),
starred AS (
    SELECT place, array_to_string(list_transform(
        string_split(one, ''), lambda letter, i: CASE WHEN letter = other[i] THEN '\' || letter ELSE '%' END
    ), '') AS likeness
    FROM twice
    WHERE one <> other
)
SELECT place, id, count FROM twice JOIN _luna.types ON _luna_caseless(token, any_case) = one WHERE one = other
UNION
SELECT place, id, count FROM starred JOIN _luna.types ON likeness = '%' OR _luna_caseless(token, any_case) LIKE likeness ESCAPE '\';
