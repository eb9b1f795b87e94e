-- tfidf: One row per document and token in it, the most telling first: doc_id, token, count, tfidf. top is for each document.
-- The variant 'plain' is count × ln(N / df), and 'sklearn' is what TfidfVectorizer gives.
CREATE MACRO tfidf(doc := NULL, top := NULL, variant := 'plain', condition := NULL, no_punctuation := false, stop_words := NULL) AS TABLE
SELECT doc_id, token, count, tfidf
FROM (
    FROM _luna_tfidf(doc, variant, condition, no_punctuation, stop_words) WHERE coalesce(top, 0) = 0
    UNION ALL
    SELECT doc_id, term.id, token, term.count, -term.rank
    FROM (
        SELECT doc_id, unnest(list_sort(list({rank: -tfidf, id: id, count: count}))[:top]) AS term
        FROM _luna_tfidf(doc, variant, condition, no_punctuation, stop_words)
        GROUP BY doc_id
    )
    JOIN _luna.types ON types.id = term.id
    WHERE top <> 0
)
ORDER BY doc_id, tfidf DESC, id;
