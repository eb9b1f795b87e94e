-- top_ngrams: One row per n-gram of a length, commonest first: ngram, count, per_million. A pattern such as
-- 'little * named' sets the length itself. condition chooses documents, and stop_words is a text of words to leave out.
-- Give top := 20 rather than LIMIT 20: it cuts the list before the ids get their text back.
CREATE MACRO top_ngrams(
    ngram_length := 1, top := NULL, pattern := NULL, ignore_case := false, condition := NULL,
    no_punctuation := false, stop_words := NULL, min_count := 1
) AS TABLE
WITH chosen AS (SELECT doc_id, tokens FROM _luna.spans SEMI JOIN _luna_chosen(condition) USING (doc_id) WHERE condition IS NOT NULL),
fitting AS (FROM _luna_fitting(pattern::VARCHAR, ignore_case)),
unwanted AS (SELECT id FROM _luna.types WHERE _luna_is_unwanted(token, no_punctuation, stop_words)),
whole AS (SELECT coalesce((SELECT sum(tokens) FROM chosen), total) AS total FROM _luna.orders WHERE ngram_order = 1)
SELECT ngram, count, count * 1e6 / total AS per_million
FROM _luna_commonest(
    CASE WHEN pattern IS NULL THEN ngram_length ELSE greatest(len(_luna_starred(pattern::VARCHAR, false, 'a')), 1) END,
    -- N-grams are formed first and tested afterwards, so leaving a token out makes no new neighbours.
    concat(
        CASE WHEN pattern IS NOT NULL THEN ' AND w# IN (SELECT id FROM fitting WHERE place = #)' END,
        CASE WHEN no_punctuation OR stop_words IS NOT NULL THEN ' AND w# NOT IN (FROM unwanted)' END
    ),
    CASE WHEN condition IS NOT NULL THEN 'doc_id IN (SELECT doc_id FROM chosen)' END, min_count, top
) AS commonest, whole
ORDER BY count DESC, commonest.ids;
