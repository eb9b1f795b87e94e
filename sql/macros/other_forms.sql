-- other_forms: One row per token that is the same word in another case, with 's, or with punctuation attached,
-- commonest first: token, count.
CREATE MACRO other_forms(word_text) AS TABLE
SELECT token, count
FROM _luna.types, (SELECT tokens[1] AS word FROM (SELECT tokenize(word_text) AS tokens) WHERE len(tokens) = 1)
WHERE CASE WHEN contains((token)${lower}, (word)${lower}) AND token <> word
           THEN regexp_replace((token)${lower}, '^\pP+|([''’]s)?\pP*$', '', 'g') = (word)${lower} END
ORDER BY count DESC, token;
