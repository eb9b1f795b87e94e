-- _luna.suffixes: one row per position, in the order of the tokens from there to the end of its document.
-- The occurrences of any run of tokens are therefore neighbours.
CREATE TABLE _luna.suffixes (slot UINTEGER NOT NULL USING COMPRESSION bitpacking);

INSERT INTO _luna.suffixes
FROM ordered;
