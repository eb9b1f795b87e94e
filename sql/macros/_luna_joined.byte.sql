-- _luna_joined: Internal. The text that a list of bytes spells, or NULL if it starts or stops inside a character.
CREATE MACRO _luna_joined(token_list) AS
try(decode(from_hex(coalesce(list_aggregate(
    list_transform(token_list, lambda token: CASE WHEN strlen(token) = 4 THEN token[3:] ELSE hex(token) END), 'string_agg', ''
), ''))));
