-- similar_words: One row per token that shares a neighbour with a word, most alike first: token, similarity. That is the
-- cosine of their positive-PMI vectors, in which the left and the right neighbour are separate contexts.
CREATE MACRO similar_words(word_text, min_count := 1, ignore_case := false) AS TABLE
WITH neighbours AS MATERIALIZED (FROM _luna_contexts(ignore_case))
FROM _luna_alike('neighbours', word_text, min_count, ignore_case);
