-- phrase_counts: One row per phrase of a list and part of the corpus, zeros included: phrase, part, count, per_million.
-- The parts are the values of the column of documents that group_by names. condition chooses documents.
CREATE MACRO phrase_counts(phrase_list, as_substring := false, ignore_case := false, group_by := NULL, condition := NULL) AS TABLE
WITH chosen AS MATERIALIZED (FROM _luna_chosen(condition, group_by)),
parts AS (SELECT part, sum(tokens) AS tokens FROM chosen JOIN _luna.spans USING (doc_id) GROUP BY part),
asked AS (FROM unnest(phrase_list::VARCHAR[]) WITH ORDINALITY AS typed(phrase, number)),
wanted AS (
    SELECT DISTINCT phrase, len(tokens) AS size, generate_subscripts(tokens, 1) AS place, unnest(tokens) AS token
    FROM (SELECT phrase, _luna_split(_luna_plain(_luna_normalize(phrase), ignore_case)) AS tokens FROM asked WHERE NOT ${by_letters})
),
fitting AS (SELECT phrase, size, place, id, count FROM wanted JOIN _luna.types ON _luna_caseless(types.token, ignore_case) = wanted.token),
hits AS (
    SELECT phrase, doc_id FROM _luna_hits('fitting') WHERE NOT ${by_letters}
    UNION ALL
    SELECT phrase, doc_id FROM _luna_substrings(phrase_list::VARCHAR[], ignore_case) WHERE ${by_letters}
),
found AS (SELECT phrase, part, count(*) AS times FROM hits JOIN chosen USING (doc_id) GROUP BY ALL)
SELECT asked.phrase, parts.part, coalesce(times, 0) AS count, count * 1e6 / nullif(tokens, 0) AS per_million
FROM asked
CROSS JOIN parts
LEFT JOIN found ON found.phrase = asked.phrase AND found.part IS NOT DISTINCT FROM parts.part
ORDER BY (number, parts.part);
