-- phrase_counts: One row per phrase of a list and part of the corpus, zeros included: phrase, part, count, per_million.
-- The parts are the values of the column of documents that group_by names. condition chooses documents.
CREATE MACRO phrase_counts(phrase_list, as_substring := false, ignore_case := false, group_by := NULL, condition := NULL) AS TABLE
SELECT asked.phrase, parts.part, coalesce(found.count, 0) AS count, coalesce(found.count, 0) * 1e6 / nullif(tokens, 0) AS per_million
FROM unnest(phrase_list::VARCHAR[]) WITH ORDINALITY AS asked(phrase, place)
CROSS JOIN (
    SELECT part, sum(tokens) AS tokens FROM _luna_chosen(condition, group_by) JOIN _luna.spans USING (doc_id) GROUP BY part
) AS parts
LEFT JOIN (
    SELECT phrase, part, sum(count)::BIGINT AS count
    FROM (
        -- Under char and byte, a phrase's tokens are a substring.
        FROM _luna_token_counts(phrase_list, ignore_case) WHERE ${spaced} AND NOT as_substring
        UNION ALL
        FROM _luna_few_substrings(phrase_list, ignore_case) WHERE (as_substring OR NOT ${spaced}) AND len(phrase_list) <= 200
        UNION ALL
        FROM _luna_many_substrings(phrase_list, ignore_case) WHERE (as_substring OR NOT ${spaced}) AND len(phrase_list) > 200
    )
    JOIN _luna_chosen(condition, group_by) USING (doc_id)
    GROUP BY ALL
) AS found ON found.phrase = asked.phrase AND found.part IS NOT DISTINCT FROM parts.part
ORDER BY (place, parts.part);
