-- _luna_alternatives: Internal. A pattern as a list of stretches, each a list of its alternatives. \| is a real bar.
CREATE MACRO _luna_alternatives(pattern) AS
CASE WHEN trim(pattern) = '|' OR NOT contains(replace(pattern, '\|', ''), '|') THEN [[replace(pattern, '\|', '|')]]
     WHEN regexp_matches(pattern, '(^|[|${space}])\||[^\\]\|([${space}]|$)')
     THEN error('in SQL, | goes between single tokens, as in go|goes|went. Write \| for a bar.')
     ELSE list_transform(regexp_extract_all(pattern, '[${space}]*[^${space}]+|[${space}]+'), lambda word: list_transform(
         regexp_extract_all(word, '(?s)(?:\\\||[^|])+'),
         lambda one, nth: CASE WHEN nth > 1 THEN regexp_extract(word, '^[${space}]*') ELSE '' END || replace(one, '\|', '|')
     ))
END;
