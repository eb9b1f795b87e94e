-- other_forms: One row per token that is the same word in another case, with 's, or with punctuation attached,
-- commonest first: token, count.
CREATE MACRO other_forms(word_text) AS TABLE
WITH asked AS (SELECT tokenize(word_text)[1] AS word WHERE len(tokenize(word_text)) = 1)
SELECT token, count
FROM _luna.types, asked
WHERE contains(lower(token), lower(word))
  AND token <> word
  AND regexp_replace(lower(token), '^\pP+|([''’]s)?\pP*$', '', 'g') = lower(word)
ORDER BY count DESC, token;
