-- phrase_count: One row for a phrase: phrase, count, per_million, fewer_than. If the phrase is too rare to have been
-- kept, its count is NULL, and fewer_than gives the limit.
CREATE MACRO phrase_count(phrase_text) AS TABLE
WITH found AS (
    SELECT sum(followers.count)::BIGINT AS kept
    FROM _luna_followers(tokenize(phrase_text)[:-2]) AS followers
    JOIN _luna.types USING (id)
    WHERE token = tokenize(phrase_text)[-1]
),
-- Every token is kept, so a phrase with an unknown one never occurs.
known AS (
    SELECT bool_and(id IS NOT NULL) AS possible FROM unnest(tokenize(phrase_text)) AS typed(token) LEFT JOIN _luna.types USING (token)
)
SELECT phrase_text AS phrase,
       CASE WHEN possible THEN kept ELSE 0 END AS count,
       count * 1e6 / nullif(total, 0) AS per_million,
       CASE WHEN count IS NULL THEN ${least_known}::BIGINT END AS fewer_than
FROM found, known, _luna.orders
WHERE ngram_order = 1;
