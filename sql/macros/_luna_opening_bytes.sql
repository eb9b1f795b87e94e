-- _luna_opening_bytes: Internal. How many of a phrase's bytes it is looked up by. Each distinct answer costs a pass.
CREATE MACRO _luna_opening_bytes(needle) AS
list_max(list_filter([1, 3, 6, 12, 24], lambda size: size <= strlen(needle)));
