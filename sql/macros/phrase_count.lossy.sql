-- phrase_count: One row for a phrase: phrase, count, per_million, fewer_than. If the phrase is too rare to have been
-- kept, its count is NULL, and fewer_than gives the limit.
CREATE MACRO phrase_count(phrase_text) AS TABLE
SELECT phrase_text AS phrase,
       CASE WHEN kept > 0 OR certain THEN kept END AS count,
       count * 1e6 / (SELECT nullif(total, 0) FROM _luna.orders WHERE ngram_order = 1) AS per_million,
       CASE WHEN count IS NULL THEN ${least_known}::BIGINT END AS fewer_than
FROM (SELECT count AS kept FROM _luna_kept_count(phrase_text)),
     -- Every token is kept, so a phrase with an unknown one never occurs.
     (SELECT coalesce(min(id), -1) < 0 AS certain FROM _luna_phrase(tokenize(phrase_text)));
