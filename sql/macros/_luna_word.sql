-- _luna_word: Internal. The pattern of one token of the word unit. It passes over soft hyphens, so it also fits text as it was written.
CREATE MACRO _luna_word() AS
-- A number with separators.
'\pN(?:\xAD*\pN)*(?:\xAD*[.,](?:\xAD*\pN)+)+'
-- A word, which may hold apostrophes and joiners. Each mention of \pL takes milliseconds to compile.
|| '|[\pL\pN](?:\xAD*(?:[''‘’\x{200C}\x{200D}]\xAD*)?[\pL\pM\pN])*'
-- One symbol with its marks and skin tones, and any symbols joined to it.
|| '|[^${space}\xAD](?:\xAD*(?:[\pM\x{1F3FB}-\x{1F3FF}]|\x{200D}\xAD*[^${space}\xAD\pL\pN]))*';
