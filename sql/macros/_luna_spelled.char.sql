-- _luna_spelled: Internal. One piece of a document's own text for each of its tokens.
CREATE MACRO _luna_spelled(normal) AS
_luna_split(normal);
