-- _luna_trimmed: Internal. Some pieces of a document, without the space that leads up to the first token.
CREATE MACRO _luna_trimmed(pieces_text) AS
CASE WHEN ${spaced} THEN regexp_replace(pieces_text, '^[${space}]+', '') ELSE pieces_text END;
