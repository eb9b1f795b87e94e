-- _luna_caseless: Internal. A token in lower case, if letter case is ignored. The name of a byte stays as it is.
CREATE MACRO _luna_caseless(token_text, any_case) AS
CASE WHEN any_case AND (${spaced} OR strlen(token_text) <> 4 OR NOT token_text ^@ '\x') THEN _luna_lower(token_text) ELSE token_text END;
