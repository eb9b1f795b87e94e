-- _luna_from_bigrams: Internal. Whether the stored bigrams are the pairs that are asked for.
CREATE MACRO _luna_from_bigrams(reach, condition) AS
reach = 1 AND condition IS NULL AND ${answered} > 1;
