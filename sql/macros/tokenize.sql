-- tokenize: The list of tokens in a text, split as this file's documents were.
CREATE MACRO tokenize(any_text) AS
_luna_split(_luna_fold(_luna_normalize(any_text)));
