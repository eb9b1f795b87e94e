-- _luna_split: Internal. The UTF-8 bytes of normalised text.
CREATE MACRO _luna_split(normal) AS
list_transform(
    regexp_extract_all(hex(encode(normal)), '..'),
    lambda digits: _luna_byte(('0x' || digits)::INTEGER)
);
