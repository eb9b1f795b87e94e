-- _luna_tfidf: Internal. One row per chosen document and type in it: doc_id, id, token, count, tfidf.
CREATE MACRO _luna_tfidf(doc, variant, condition, no_punctuation, stop_words) AS TABLE
SELECT doc_id, id, token, count, count * weight / CASE WHEN variant = 'sklearn' THEN sklearn_norm ELSE 1 END AS tfidf
FROM (
    SELECT doc_id, id, count(*) AS count
    FROM _luna.positions
    SEMI JOIN (FROM _luna_chosen(condition) WHERE doc IS NULL OR doc_id = doc) USING (doc_id)
    GROUP BY ALL
)
JOIN (FROM _luna_weights(variant) WHERE NOT _luna_is_unwanted(token, no_punctuation, stop_words)) USING (id)
JOIN _luna.spans USING (doc_id);
