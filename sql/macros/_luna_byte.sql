-- _luna_byte: Internal. A byte's token: itself if it is ASCII, otherwise a form such as \xED.
CREATE MACRO _luna_byte(byte_value) AS
CASE WHEN byte_value < 128 THEN chr(byte_value::INTEGER) ELSE '\x' || hex(byte_value) END;
