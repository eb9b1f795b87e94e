-- keywords: One row per token or n-gram, with the most typical of the documents that meet a condition first: token, count,
-- reference_count, log_likelihood, log_ratio. They are compared with the rest of the corpus, or with the table that
-- reference names, such as 'other.vocabulary'. A negative log_likelihood marks a token of the other side.
CREATE MACRO keywords(
    condition := NULL, reference := NULL, no_punctuation := false, stop_words := NULL,
    ngram_length := 1, attribute := NULL, ignore_case := false
) AS TABLE
WITH chosen AS (SELECT doc_id FROM _luna_chosen(condition)),
kinds AS (FROM _luna_kinds(ignore_case, attribute)),
sides AS (
    SELECT ngram AS token, count AS here, -count * (reference IS NULL)::INTEGER AS there
    FROM _luna_commonest(ngram_length, '', CASE WHEN condition IS NOT NULL THEN 'doc_id IN (FROM chosen)' END, 1, 0, attribute, ignore_case)
    UNION ALL
    SELECT ngram, 0, count FROM _luna_commonest(ngram_length, '', NULL, 1, 0, attribute, ignore_case) WHERE reference IS NULL
    UNION ALL
    SELECT _luna_caseless(token, ignore_case AND (ngram_length = 1 OR NOT ${in_bytes})), 0, count
    FROM query_table(coalesce(reference, 'vocabulary'))
    WHERE reference IS NOT NULL
),
both_sides AS (SELECT token, sum(here)::BIGINT AS here, sum(there)::BIGINT AS there FROM sides GROUP BY token),
sizes AS (SELECT sum(here)::DOUBLE AS size, sum(there)::DOUBLE AS other_size FROM both_sides),
unwanted AS (
    SELECT token
    FROM (
        SELECT token, unnest(CASE ngram_length WHEN 1 THEN [token] ELSE regexp_extract_all(token, ${ngram_part}) END) AS part
        FROM both_sides
        WHERE no_punctuation OR stop_words IS NOT NULL
    )
    WHERE _luna_is_unwanted(part, no_punctuation, stop_words)
)
SELECT token, here AS count, there AS reference_count,
       CASE WHEN here / size < there / other_size THEN -1 ELSE 1 END
           * _luna_log_likelihood(here, size, here + there, size + other_size) AS log_likelihood,
       -- A count of 0 is taken as a half, or as half of what the other side's rate would give if that is less.
       log2((coalesce(nullif(here, 0), least(1, there * size / other_size) / 2) / size)
            / (coalesce(nullif(there, 0), least(1, here * other_size / size) / 2) / other_size)) AS log_ratio
FROM both_sides ANTI JOIN unwanted USING (token), sizes
WHERE size > 0 AND other_size > 0 AND here + there > 0
ORDER BY log_likelihood DESC, token;
