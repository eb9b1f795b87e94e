-- _luna_split: Internal. The UTF-8 bytes of plain text. Each is itself if it is ASCII, and otherwise like \xED.
CREATE MACRO _luna_split(plain) AS
list_transform(
    regexp_extract_all(hex(encode(plain)), '..'),
    lambda digits: CASE WHEN digits < '80' THEN chr(('0x' || digits)::INTEGER) ELSE '\x' || digits END
);
