-- _luna_split: Internal. The stretches between whitespace, as Python's str.split gives them.
CREATE MACRO _luna_split(normal) AS
regexp_extract_all(normal, '[^\pZ\t-\r\x1c-\x1f\x85]+');
