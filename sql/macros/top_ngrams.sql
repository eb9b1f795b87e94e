-- top_ngrams: One row per n-gram of a length, commonest first: ngram, count, per_million. A pattern such as
-- 'little * named' sets the length itself. condition chooses documents, and stop_words is a text of words to leave out.
-- Give top := 20 rather than LIMIT 20: it cuts the list before the ids get their text back.
CREATE MACRO top_ngrams(
    ngram_length := 1, top := NULL, pattern := NULL, ignore_case := false, condition := NULL,
    no_punctuation := false, stop_words := NULL, min_count := 1
) AS TABLE
FROM _luna_commonest(
    CASE WHEN pattern IS NULL THEN ngram_length ELSE greatest(len(_luna_starred(pattern::VARCHAR, false, 'a')), 1) END,
    top, pattern, ignore_case, condition, no_punctuation, stop_words, min_count
);
