-- _luna_split: Internal. In Python, the subwords of plain text.
CREATE MACRO _luna_split(plain) AS
CASE WHEN plain IS NOT NULL
     THEN error('this file counts a model''s subwords, which SQL cannot cut. Query its views, or run this with luna sql.')
END::VARCHAR[];
