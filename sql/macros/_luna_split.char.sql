-- _luna_split: Internal. The code points of normalised text.
CREATE MACRO _luna_split(normal) AS
regexp_extract_all(normal, '(?s).');
