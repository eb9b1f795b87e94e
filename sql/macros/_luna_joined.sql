-- _luna_joined: Internal. The text that a list of characters spells.
CREATE MACRO _luna_joined(token_list) AS
coalesce(list_aggregate(token_list, 'string_agg', ''), '');
