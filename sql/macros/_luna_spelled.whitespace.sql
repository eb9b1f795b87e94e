-- _luna_spelled: Internal. One piece of a document's own text for each of its tokens, with the space before it.
CREATE MACRO _luna_spelled(normal) AS
regexp_extract_all(normal, '[${space}]*[^${space}]+');
