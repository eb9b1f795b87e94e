-- _luna_phrase: Internal. One row per token of a list: its place, id and count. NULL is a document's start, and -1 an unknown token.
CREATE MACRO _luna_phrase(token_list) AS TABLE
SELECT place, coalesce(id, CASE WHEN asked.token IS NULL THEN 0 ELSE -1 END) AS id, count
FROM unnest(token_list) WITH ORDINALITY AS asked(token, place)
LEFT JOIN _luna.types USING (token);
