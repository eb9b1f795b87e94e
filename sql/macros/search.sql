-- search: One row per document that is like a query, nearest by cosine first: doc_id, score, text. weighting is 'tfidf'
-- or 'count', and variant is as in tfidf. Give top := 20 rather than LIMIT 20: it spares reading the other texts.
CREATE MACRO search(query_text, top := NULL, weighting := 'tfidf', variant := 'plain', condition := NULL) AS TABLE
SELECT doc_id, nearest.score, text
FROM (
    FROM _luna_nearest(query_text, CASE WHEN weighting = 'tfidf' THEN variant ELSE weighting END)
    SEMI JOIN _luna_chosen(condition) USING (doc_id)
    ORDER BY score DESC, doc_id
    LIMIT nullif(top, 0)
) AS nearest
JOIN (SELECT doc_id, text FROM documents) USING (doc_id)
ORDER BY nearest.score DESC, doc_id;
