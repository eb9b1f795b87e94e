-- _luna_nearest: Internal. One row per document that shares a weighted token with a text, with the cosine between them.
CREATE MACRO _luna_nearest(query_text, scheme) AS TABLE
SELECT doc_id,
       -- Rounded, so that ties do not depend on thread order.
       round(dot / CASE scheme WHEN 'count' THEN count_norm WHEN 'plain' THEN plain_norm ELSE sklearn_norm END, 12) AS score
FROM (
    SELECT doc_id, sum(share) AS dot
    FROM _luna.positions
    JOIN (
        SELECT unnest(list(id)) AS id, unnest(list(times * weight * weight)) / sqrt(sum(pow(times * weight, 2))) AS share
        FROM (SELECT token, count(*) AS times FROM unnest(tokenize(query_text)) AS asked(token) GROUP BY token)
        JOIN _luna_weights(scheme) USING (token)
        WHERE weight > 0
    ) USING (id)
    GROUP BY doc_id
)
JOIN _luna.spans USING (doc_id);
