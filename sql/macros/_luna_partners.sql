-- _luna_partners: Internal. One row per type that may appear in a pair: id, token. The word asked about always may.
CREATE MACRO _luna_partners(word_text, no_punctuation, stop_words) AS TABLE
SELECT id, token
FROM _luna.types
WHERE NOT _luna_is_unwanted(token, no_punctuation, stop_words) OR token = tokenize(word_text::VARCHAR)[1];
