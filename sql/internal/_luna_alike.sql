-- _luna_alike: Internal. The rows of similar_words, given the name of a table with the rows of _luna_contexts.
CREATE MACRO _luna_alike(contexts, word_text, min_count, ignore_case) AS TABLE
WITH words AS (SELECT min(id) AS id, _luna_caseless(token, ignore_case) AS token, sum(count) AS count FROM _luna.types GROUP BY 2),
asked AS (
    SELECT id FROM words, (SELECT tokenize(word_text::VARCHAR) AS typed)
    WHERE token = _luna_caseless(typed[1], ignore_case) AND len(typed) = 1
),
own AS (SELECT context, pmi / sqrt(sum(pmi * pmi) OVER ()) AS share FROM query_table(contexts) SEMI JOIN asked USING (id)),
cosines AS (
    SELECT id, sum(pmi * share) / sqrt(sum(pmi * pmi)) AS cosine FROM query_table(contexts) LEFT JOIN own USING (context) GROUP BY id
)
SELECT token, round(cosine, 12) AS similarity  -- rounded, so that ties do not depend on thread order
FROM cosines
JOIN words USING (id)
WHERE cosine > 0 AND id NOT IN (FROM asked) AND count >= min_count
ORDER BY similarity DESC, id;
