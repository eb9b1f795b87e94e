-- search: One row per document that is like a query, nearest by cosine first: doc_id, score, text. weighting is 'tfidf'
-- or 'count', and variant is as in tfidf. Give top := 20 rather than LIMIT 20: it spares reading the other texts.
CREATE MACRO search(query_text, top := NULL, weighting := 'tfidf', variant := 'plain', condition := NULL, ignore_case := false) AS TABLE
WITH asked AS (SELECT _luna_caseless(typed.token, ignore_case) AS token, count(*) AS times FROM unnest(tokenize(query_text)) AS typed(token) GROUP BY 1),
weighed AS (
    SELECT id, times,
           _luna_idf(CASE weighting WHEN 'tfidf' THEN variant ELSE weighting END, documents, (SELECT count(*) FROM _luna.spans)) AS weight
    FROM asked
    JOIN _luna.types USING (token)
),
shares AS (SELECT id, times * weight * weight / sqrt(sum(pow(times * weight, 2)) OVER ()) AS share FROM weighed WHERE weight > 0),
dots AS (SELECT doc_id, sum(share) AS dot FROM _luna.positions JOIN shares USING (id) GROUP BY doc_id),
-- The stored weights and norms are of the tokens as they are spelled, so in any case every document is weighed again.
bags AS (FROM _luna_caseless_bags(CASE weighting WHEN 'tfidf' THEN variant ELSE weighting END) LEFT JOIN asked USING (token) WHERE ignore_case),
cosines AS (
    SELECT doc_id, dot / CASE WHEN weighting = 'count' THEN count_norm WHEN variant = 'plain' THEN plain_norm ELSE sklearn_norm END AS cosine
    FROM dots
    JOIN _luna.spans USING (doc_id)
    WHERE NOT ignore_case
    UNION ALL
    SELECT doc_id, sum(times * count * weight * weight) / sqrt(sum(pow(count * weight, 2)))
                   / (SELECT sqrt(sum(square)) FROM (SELECT DISTINCT token, pow(times * weight, 2) AS square FROM bags WHERE times > 0))
    FROM bags
    WHERE ignore_case
    GROUP BY doc_id
    HAVING sum(times * weight) > 0
),
nearest AS (
    SELECT doc_id, round(cosine, 12) AS score  -- rounded, so that ties do not depend on thread order
    FROM cosines
    SEMI JOIN _luna_chosen(condition) USING (doc_id)
    ORDER BY score DESC, doc_id
    LIMIT nullif(top, 0)
)
SELECT doc_id, score, text
FROM nearest
JOIN (SELECT doc_id, text FROM documents) USING (doc_id)
ORDER BY score DESC, doc_id;
