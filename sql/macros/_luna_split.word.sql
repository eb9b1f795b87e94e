-- _luna_split: Internal. The numbers, words and symbols of normalised text.
CREATE MACRO _luna_split(normal) AS
regexp_extract_all(_luna_straight(normal), _luna_word());
