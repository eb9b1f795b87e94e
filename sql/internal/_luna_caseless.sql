-- _luna_caseless: Internal. A token in lower case, if letter case is ignored. The name of a byte stays as it is.
CREATE MACRO _luna_caseless(token_text, any_case) AS
CASE WHEN any_case AND NOT (${in_bytes} AND strlen(token_text) = 4) THEN (token_text)${lower_token}.replace('ς', 'σ') ELSE token_text END;
