-- _luna_letters: Internal. One piece of a document's own text for each character that is compared. A dropped soft hyphen goes with the next.
CREATE MACRO _luna_letters(normal) AS
CASE WHEN _luna_plain(chr(173), false) = '' AND contains(normal, chr(173)) THEN regexp_extract_all(normal, '\xAD*[^\xAD]')
     ELSE string_split(normal, '') END;
