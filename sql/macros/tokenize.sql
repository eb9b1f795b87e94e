-- tokenize: The list of tokens in a text, split as this file's documents were.
CREATE MACRO tokenize(any_text) AS
_luna_split(_luna_plain(_luna_normalize(any_text), false));
