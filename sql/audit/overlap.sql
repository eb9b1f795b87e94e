-- overlap: one row per text: longest_match (the most tokens in a row that the corpus holds too), seen_share (of its
-- n-grams), doc_id (the first document with such a match), the match's place in the text, and the text's tokens.
-- Occurrences on the two sides are never paired, so a passage that many texts and documents share costs no more than its length.
WITH RECURSIVE
texts AS MATERIALIZED (SELECT row_number() OVER () AS owner, text, tokenize(text) AS tokens FROM ${texts}),
coded AS MATERIALIZED (
    SELECT owner, list(coalesce(id, -1) ORDER BY place) AS ids
    FROM (SELECT owner, unnest(tokens) AS token, generate_subscripts(tokens, 1) AS place FROM texts)
    LEFT JOIN _luna.types USING (token)
    GROUP BY owner
),
-- The texts' n-grams of a few widths. Their slots are negative, to keep them apart from the corpus's.
asked AS MATERIALIZED (
    SELECT width, CASE width ${keys} END AS key, owner, place - (owner << 32) AS slot
    FROM (SELECT *, unnest(range(1, len(ids) - width + 2)) AS place FROM coded, unnest(${widths}) AS widths(width))
),
seen AS MATERIALIZED (${seen}),
-- Each text goes on with its widest seen n-grams, and the corpus with their occurrences.
seeds AS MATERIALIZED (
    FROM seen
    SEMI JOIN (SELECT owner, max(width) AS width FROM seen WHERE width IN ${seed_widths} GROUP BY owner) USING (owner, width)
),
-- Two shared blocks in a row make one of twice the width, which stays if both sides have it.
blocks AS MATERIALIZED (
    (
        FROM seeds
        UNION ALL
        -- A match that cannot grow needs only its first occurrence.
        SELECT width, key, min(doc_id), min(slot) FROM (${occurrences}) GROUP BY width, key, CASE WHEN width + 1 NOT IN ${seed_widths} THEN slot END
    )
    UNION ALL
    SELECT width, key, unnest(list(owner)), unnest(list(slot))
    FROM (
        SELECT 2 * one.width AS width, hash(one.key, next.key) AS key, one.owner, one.slot
        FROM blocks AS one
        JOIN blocks AS next ON next.width = one.width AND next.slot = one.slot + one.width
        WHERE one.width >= list_max(${seed_widths})
    )
    GROUP BY width, key
    HAVING min(slot) < 0 AND max(slot) > 0
),
widest AS MATERIALIZED (
    FROM blocks
    SEMI JOIN (SELECT owner, max(width) AS width FROM blocks WHERE slot < 0 GROUP BY owner) USING (owner, width)
    WHERE slot < 0
),
-- A text's longest match is under twice its widest block. Try to grow each by half a block, then a quarter, and so on.
runs AS (
    SELECT width, key, owner, slot, width AS length, CASE WHEN width + 1 IN ${seed_widths} THEN 0 ELSE width // 2 END AS step
    FROM (FROM widest UNION ALL FROM blocks WHERE slot > 0 AND key IN (SELECT key FROM widest))
    UNION ALL (
        WITH tried AS MATERIALIZED (
            FROM runs WHERE step > 0
            UNION ALL
            SELECT runs.width, hash(runs.key, blocks.key, step), runs.owner, runs.slot, length + step, step
            FROM runs
            JOIN blocks ON blocks.width = runs.width AND blocks.slot = runs.slot + length + step - runs.width
            WHERE step > 0
        ),
        shared AS MATERIALIZED (FROM tried WHERE slot < 0 AND key IN (SELECT key FROM tried WHERE slot > 0)),
        best AS MATERIALIZED (
            FROM shared SEMI JOIN (SELECT owner, max(length) AS length FROM shared GROUP BY owner) USING (owner, length)
        )
        SELECT * REPLACE (step // 2 AS step)
        FROM (FROM best UNION ALL FROM tried WHERE slot > 0 AND key IN (SELECT key FROM best))
    )
),
longest AS (
    SELECT owner, length, min([doc_id, slot + (owner << 32)]) AS found
    FROM runs
    JOIN (SELECT key, min(owner) AS doc_id FROM runs WHERE step = 0 AND slot > 0 GROUP BY key) USING (key)
    WHERE step = 0 AND slot < 0
    GROUP BY ALL
)
SELECT text,
       coalesce(length, 0)::BIGINT AS longest_match,
       CASE WHEN len(ids) >= ${order} THEN coalesce(hits, 0) / (len(ids) - ${order} + 1) END AS seen_share,
       found[1] AS doc_id,
       found[2] AS place,
       tokens
FROM texts
LEFT JOIN coded USING (owner)
LEFT JOIN longest USING (owner)
LEFT JOIN (SELECT owner, count(*) AS hits FROM seen WHERE width = ${order} GROUP BY owner) USING (owner)
ORDER BY owner
