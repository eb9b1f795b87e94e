-- _luna_spelled: Internal. One piece of a document's own text for each of its tokens. A character stands at its first byte.
CREATE MACRO _luna_spelled(normal) AS
flatten(list_transform(
    string_split(normal, ''), lambda letter: list_resize([letter], strlen(_luna_fold(letter)), '')
));
