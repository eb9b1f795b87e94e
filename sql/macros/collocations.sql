-- collocations: One row per pair of tokens at most window_size apart, strongest first: first, second, count, pmi, npmi,
-- log_likelihood, t_score, log_dice. Given a word, the pairs that hold it. sort names count or one of the measures.
CREATE MACRO collocations(
    word_text := NULL, window_size := 1, min_count := ${least_pair}, sort := 'log_likelihood', condition := NULL,
    no_punctuation := false, stop_words := NULL, ignore_case := false
) AS TABLE
WITH measured AS (
    SELECT w1, w2, count, pmi,
           CASE WHEN count = pairs THEN 1 ELSE pmi / -log2(count / pairs) END AS npmi,
           _luna_log_likelihood(count, f1, f2, pairs) AS log_likelihood,
           (count - f1 * f2 / pairs) / sqrt(count) AS t_score,
           14 + log2(2 * count / (c1 + c2)) AS log_dice
    FROM _luna_pairs(word_text, window_size, condition, min_count, ignore_case)
),
partners AS NOT MATERIALIZED (
    SELECT id, _luna_caseless(token, ignore_case) AS token FROM _luna.types
    WHERE NOT _luna_is_unwanted(token, no_punctuation, stop_words)
       OR _luna_caseless(types.token, ignore_case) = _luna_caseless(tokenize(word_text::VARCHAR)[1], ignore_case)
)
SELECT one.token AS first, other.token AS second, count, pmi, npmi, log_likelihood, t_score, log_dice
FROM measured
JOIN partners AS one ON one.id = w1
JOIN partners AS other ON other.id = w2
ORDER BY CASE sort
             -- Tokens that avoid each other have a high log-likelihood too, and go last.
             WHEN 'log_likelihood' THEN CASE WHEN pmi < 0 THEN -log_likelihood ELSE log_likelihood END
             WHEN 'pmi' THEN pmi WHEN 'npmi' THEN npmi WHEN 't_score' THEN t_score WHEN 'log_dice' THEN log_dice
             WHEN 'count' THEN count
             ELSE error('sort must be count, pmi, npmi, log_likelihood, t_score or log_dice')
         END DESC, count DESC, w1, w2;
