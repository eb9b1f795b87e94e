-- tfidf: One row per document and token in it, the most telling first: doc_id, token, count, tfidf. top is for each document.
-- The variant 'plain' is count × ln(N / df), and 'sklearn' is what TfidfVectorizer gives.
CREATE MACRO tfidf(
    doc := NULL, top := NULL, variant := 'plain', condition := NULL, no_punctuation := false, stop_words := NULL, ignore_case := false
) AS TABLE
WITH chosen AS NOT MATERIALIZED (FROM _luna_chosen(condition) WHERE doc IS NULL OR doc_id = doc),
bags AS (
    SELECT doc_id, id, count(*) AS count
    FROM _luna.positions
    SEMI JOIN chosen USING (doc_id)
    GROUP BY ALL
),
weights AS (
    SELECT id, token, _luna_idf(variant, documents, (SELECT count(*) FROM _luna.spans)) AS weight
    FROM _luna.types
    WHERE NOT _luna_is_unwanted(token, no_punctuation, stop_words)
),
scored AS NOT MATERIALIZED (
    SELECT doc_id, id, token, count, count * weight / CASE WHEN variant = 'sklearn' THEN sklearn_norm ELSE 1 END AS tfidf
    FROM bags
    JOIN weights USING (id)
    JOIN _luna.spans USING (doc_id)
    WHERE NOT ignore_case
    UNION ALL
    FROM (
        SELECT doc_id, 0 AS id, token, count,
               count * weight / CASE WHEN variant = 'sklearn' THEN sqrt(sum(pow(count * weight, 2)) OVER (PARTITION BY doc_id)) ELSE 1 END
        FROM _luna_caseless_bags(variant)
        SEMI JOIN chosen USING (doc_id)
        WHERE ignore_case
    )
    WHERE NOT _luna_is_unwanted(token, no_punctuation, stop_words)
),
kept AS (
    FROM scored WHERE coalesce(top, 0) = 0
    UNION ALL
    FROM scored WHERE top <> 0 QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY tfidf DESC, id, CASE WHEN ignore_case THEN token END) <= top
)
SELECT doc_id, token, count, tfidf
FROM kept
ORDER BY doc_id, tfidf DESC, id, CASE WHEN ignore_case THEN token END;
