-- similar_words: One row per token that shares a neighbour with a word, most alike first: token, similarity. That is the
-- cosine of their positive-PMI vectors, in which the left and the right neighbour are separate contexts.
CREATE MACRO similar_words(word_text, min_count := 1) AS TABLE
SELECT token, round(dot / norm, 12) AS similarity  -- rounded, so that ties do not depend on thread order
FROM (
    SELECT id, sum(pmi * share) AS dot, sqrt(sum(pmi * pmi)) AS norm
    FROM _luna_contexts(NULL)
    LEFT JOIN (
        SELECT unnest(list(context)) AS context, unnest(list(pmi)) / sqrt(sum(pmi * pmi)) AS share
        FROM _luna_contexts(coalesce(word_text, ''))
        WHERE id = _luna_id(word_text)
    ) USING (context)
    GROUP BY id
)
JOIN _luna.types USING (id)
WHERE dot > 0 AND id <> _luna_id(word_text) AND count >= min_count
ORDER BY similarity DESC, id;
