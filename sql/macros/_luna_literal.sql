-- _luna_literal: Internal. SQL that gives a text back, for a generated query. In hexadecimal, no text can be read as SQL.
CREATE MACRO _luna_literal(any_text) AS
coalesce('decode(from_hex(''' || hex(encode(any_text::VARCHAR)) || '''))', 'NULL::VARCHAR');
