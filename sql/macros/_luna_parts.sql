-- _luna_parts: Internal. A document as a list of stretches that no piece crosses. A short one stays whole.
CREATE MACRO _luna_parts(normal, by_letters) AS
CASE WHEN strlen(normal) <= 4096 THEN [normal]
     -- With a much longer repeat, the regular expression runs a hundred times slower.
     WHEN by_letters OR NOT ${spaced} THEN regexp_extract_all(normal, '(?s).{1,128}')
     ELSE regexp_extract_all(normal, '(?s).{1,128}[^ \t\n]*') END;
