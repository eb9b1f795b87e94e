-- keywords: One row per token, with the most typical of the documents that meet a condition first: token, count,
-- reference_count, log_likelihood, log_ratio. They are compared with the rest of the corpus, or with the table that
-- reference names, such as 'other.vocabulary'. A negative log_likelihood marks a token of the other side.
CREATE MACRO keywords(condition := NULL, reference := NULL, no_punctuation := false, stop_words := NULL) AS TABLE
WITH counted AS (SELECT id, count(*) AS count FROM _luna.positions SEMI JOIN _luna_chosen(condition) USING (doc_id) GROUP BY id),
chosen AS (
    SELECT token, count FROM _luna.types WHERE condition IS NULL
    UNION ALL
    SELECT token, counted.count FROM counted JOIN _luna.types USING (id) WHERE condition IS NOT NULL
),
both_sides AS (
    SELECT token,
           coalesce(chosen.count, 0) AS here,
           (coalesce(whole.count, 0) - CASE WHEN reference IS NULL THEN here ELSE 0 END)::BIGINT AS there
    FROM chosen
    FULL JOIN query_table(coalesce(reference, 'vocabulary')) AS whole USING (token)
),
sized AS (SELECT *, sum(here) OVER ()::DOUBLE AS size, sum(there) OVER ()::DOUBLE AS other_size FROM both_sides)
SELECT token, here AS count, there AS reference_count,
       CASE WHEN here / size < there / other_size THEN -1 ELSE 1 END
           * _luna_log_likelihood(here, size, here + there, size + other_size) AS log_likelihood,
       log2((greatest(here, 0.5) / size) / (greatest(there, 0.5) / other_size)) AS log_ratio
FROM sized
WHERE size > 0 AND other_size > 0 AND NOT _luna_is_unwanted(token, no_punctuation, stop_words)
ORDER BY log_likelihood DESC, token;
