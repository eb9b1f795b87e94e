-- phrase_count: One row for a phrase of any length: phrase, count, per_million.
CREATE MACRO phrase_count(phrase_text) AS TABLE
WITH found AS (
    SELECT coalesce(sum(followers.count), 0)::BIGINT AS count
    FROM _luna_followers(tokenize(phrase_text)[:-2]) AS followers
    JOIN _luna.types USING (id)
    WHERE token = tokenize(phrase_text)[-1]
)
SELECT phrase_text AS phrase, count, count * 1e6 / nullif(total, 0) AS per_million
FROM found, _luna.orders
WHERE ngram_order = 1;
