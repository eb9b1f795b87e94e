-- _luna_token_counts: Internal. One row of phrase, doc_id and 1 per occurrence of a list of phrases read as tokens.
-- However many there are, one scan finds them all by a hash of their first 8 tokens. Only longer ones need a second look.
CREATE MACRO _luna_token_counts(phrase_list, any_case) AS TABLE
FROM query(format(
    $$
    WITH asked AS MATERIALIZED (
        SELECT phrase, list_transform(_luna_split(plain), lambda token: hash(token)) AS keys
        FROM _luna_asked_phrases(list_transform(string_split('{0}', ','), lambda coded: decode(from_hex(coded))), {1})
    ),
    known AS MATERIALIZED (
        SELECT id, hash(_luna_caseless(token, {1})) AS key FROM _luna.types WHERE key IN (SELECT unnest(keys) FROM asked)
    ),
    beginnings AS (
        SELECT one.id AS w1, next.id AS w2
        FROM asked
        JOIN known AS one ON one.key = keys[1]
        JOIN known AS next ON next.key = keys[2]
    ),
    windows AS (
        SELECT doc_id, slot, k1.key AS h1, hash(h1, k2.key) AS h2, hash(h2, k3.key) AS h3, hash(h3, k4.key) AS h4,
               hash(h4, k5.key) AS h5, hash(h5, k6.key) AS h6, hash(h6, k7.key) AS h7, hash(h7, k8.key) AS h8
        FROM (FROM _luna_windows(8) SEMI JOIN beginnings USING (w1, w2))
        {2}
    ),
    openings AS MATERIALIZED (
        SELECT phrase, doc_id, slot, rest
        FROM (SELECT doc_id, slot, unnest([h2, h3, h4, h5, h6, h7, h8]) AS opening FROM windows)
        JOIN (
            SELECT phrase, list_reduce(keys[:8], lambda so_far, key: hash(so_far, key)) AS opening, nullif(keys[9:], []) AS rest
            FROM asked
            WHERE len(keys) > 1
        ) USING (opening)
    ),
    expected AS (
        SELECT phrase, doc_id, slot, len(rest) AS remaining, unnest(rest) AS key, generate_subscripts(rest, 1) AS place
        FROM openings
    )
    SELECT phrase, doc_id, 1 AS count
    FROM _luna.positions
    JOIN (SELECT phrase, id FROM asked JOIN known ON key = keys[1] WHERE len(keys) = 1) USING (id)
    UNION ALL
    SELECT phrase, doc_id, 1 FROM openings WHERE rest IS NULL
    UNION ALL
    SELECT phrase, expected.doc_id, 1
    FROM expected
    JOIN _luna.positions ON positions.rowid = slot + 7 + place
    SEMI JOIN known ON known.id = positions.id AND known.key = expected.key
    GROUP BY phrase, expected.doc_id, slot, remaining
    HAVING count(*) = remaining
    $$,
    coalesce(array_to_string(list_transform(phrase_list::VARCHAR[], lambda typed: hex(encode(typed))), ','), ''),
    any_case::BOOLEAN,
    _luna_each(' LEFT JOIN known AS k# ON k#.id = w#', range(1, 9))
));
