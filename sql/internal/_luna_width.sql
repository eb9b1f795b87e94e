-- _luna_width: Internal. How much of some plain text is sure to end up in tokens. A running total of it marks the same place
-- among a document's tokens and among its characters.
CREATE MACRO _luna_width(plain) AS
CASE WHEN ${in_bytes} THEN strlen(plain) ELSE length(regexp_replace(plain, ${placeless}, '', 'g')) END;
