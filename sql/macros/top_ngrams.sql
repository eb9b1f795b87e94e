-- top_ngrams: One row per n-gram of a length, commonest first: ngram, count, per_million. A pattern such as
-- 'little * named' sets the length itself. condition chooses documents, and stop_words is a text of words to leave out.
-- With no pattern, ignore_case counts in lower case, and attribute counts lemmas or the like in place of words.
-- Give top := 20 rather than LIMIT 20: it cuts the list before the ids get their text back.
CREATE MACRO top_ngrams(
    ngram_length := 1, top := NULL, pattern := NULL, ignore_case := false, condition := NULL,
    no_punctuation := false, stop_words := NULL, min_count := 1, attribute := NULL
) AS TABLE
WITH chosen AS (SELECT doc_id, tokens FROM _luna.spans SEMI JOIN _luna_chosen(condition) USING (doc_id) WHERE condition IS NOT NULL),
fitting AS (FROM _luna_fitting(pattern::VARCHAR, ignore_case)),
kinds AS (FROM _luna_kinds(ignore_case AND pattern IS NULL, attribute)),
unwanted AS (SELECT id FROM query_table(_luna_layer('types', attribute)) WHERE _luna_is_unwanted(token, no_punctuation, stop_words)),
whole AS (SELECT coalesce((SELECT sum(tokens) FROM chosen), total) AS total FROM _luna.orders WHERE ngram_order = 1)
SELECT ngram, count, count * 1e6 / total AS per_million
FROM _luna_commonest(
    CASE WHEN pattern IS NULL THEN ngram_length
         WHEN attribute IS NULL THEN greatest(_luna_pattern_length(pattern::VARCHAR), 1)
         ELSE error('in SQL, a pattern and an attribute do not go together. Use luna top.') END,
    -- N-grams are formed first and tested afterwards, so leaving a token out makes no new neighbours.
    concat(
        CASE WHEN pattern IS NOT NULL THEN ' AND w# IN (SELECT id FROM fitting WHERE place = #)' END,
        CASE WHEN no_punctuation OR stop_words IS NOT NULL THEN ' AND w# NOT IN (FROM unwanted)' END
    ),
    CASE WHEN condition IS NOT NULL THEN 'doc_id IN (SELECT doc_id FROM chosen)' END, min_count, top,
    attribute, ignore_case AND pattern IS NULL
) AS commonest, whole
ORDER BY count DESC, commonest.ids;
