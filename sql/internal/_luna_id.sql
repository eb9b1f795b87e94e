-- _luna_id: Internal. The id of a text that is one known token, or else -1.
CREATE MACRO _luna_id(word_text) AS
(SELECT coalesce(max(id), -1) FROM _luna.types, (SELECT tokenize(word_text::VARCHAR) AS typed) WHERE token = typed[1] AND len(typed) = 1);
