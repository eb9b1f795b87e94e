-- _luna_is_unwanted: Internal. Whether to leave a token out: as punctuation, or as one of a text of stop words in any letter case.
CREATE MACRO _luna_is_unwanted(token_text, no_punctuation, stop_words) AS
(no_punctuation AND regexp_full_match((token_text)${unmarked}, '[\pP\p{Sm}\p{Sc}\p{Sk}]+'))
OR (stop_words IS NOT NULL AND _luna_caseless((token_text)${unmarked}, true) IN (
    SELECT listed_word
    FROM (SELECT unnest(${words}) AS listed_word FROM (SELECT _luna_plain(_luna_normalize(stop_words::VARCHAR), true) AS listing))
    WHERE NOT regexp_full_match(listed_word, '[${space}]')  -- the line ends of the list itself
));
