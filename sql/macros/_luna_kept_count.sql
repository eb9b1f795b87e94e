-- _luna_kept_count: Internal. One row: a phrase's count, or 0 if the file does not have it.
CREATE MACRO _luna_kept_count(phrase_text) AS TABLE
SELECT coalesce(sum(followers.count), 0)::BIGINT AS count
FROM _luna_followers(tokenize(phrase_text)[:-2]) AS followers
JOIN _luna.types USING (id)
WHERE token = tokenize(phrase_text)[-1];
