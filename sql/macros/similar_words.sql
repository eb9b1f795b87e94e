-- similar_words: One row per token that shares a neighbour with a word, most alike first: token, similarity. That is the
-- cosine of their positive-PMI vectors, in which the left and the right neighbour are separate contexts.
CREATE MACRO similar_words(word_text, min_count := 1, ignore_case := false) AS TABLE
WITH contexts AS (
    -- A neighbour on the left has a negative number.
    SELECT CASE WHEN side > 0 THEN w1 ELSE w2 END AS id, CASE WHEN side > 0 THEN w2 ELSE -w1 END AS context, pmi
    FROM _luna_pairs(NULL, 1, NULL, 1, ignore_case), (VALUES (1), (-1)) AS sides(side)
    WHERE pmi > 0
),
words AS (SELECT min(id) AS id, _luna_caseless(token, ignore_case) AS token, sum(count) AS count FROM _luna.types GROUP BY 2),
asked AS (
    SELECT id FROM words, (SELECT tokenize(word_text::VARCHAR) AS typed)
    WHERE token = _luna_caseless(typed[1], ignore_case) AND len(typed) = 1
),
own AS (SELECT context, pmi / sqrt(sum(pmi * pmi) OVER ()) AS share FROM contexts SEMI JOIN asked USING (id)),
cosines AS (SELECT id, sum(pmi * share) / sqrt(sum(pmi * pmi)) AS cosine FROM contexts LEFT JOIN own USING (context) GROUP BY id)
SELECT token, round(cosine, 12) AS similarity  -- rounded, so that ties do not depend on thread order
FROM cosines
JOIN words USING (id)
WHERE cosine > 0 AND id NOT IN (FROM asked) AND count >= min_count
ORDER BY similarity DESC, id;
