-- _luna_split: Internal. The numbers, words and symbols of normalised text.
CREATE MACRO _luna_split(normal) AS
regexp_extract_all(
    -- Curly quotes are read as straight ones, and soft hyphens are dropped.
    replace(replace(replace(replace(replace(normal, '‘', ''''), '’', ''''), '“', '"'), '”', '"'), chr(173), ''),
    -- A number with separators.
    '\pN+(?:[.,]\pN+)+'
    -- A word, which may hold apostrophes and joiners.
    || '|[\pL\pN][\pL\pM\pN]*(?:[''\x{200C}\x{200D}][\pL\pM\pN]+)*'
    -- One symbol with its marks and skin tones, and any symbols joined to it.
    || '|[^\pZ\t-\r\x1c-\x1f\x85][\pM\x{1F3FB}-\x{1F3FF}]*'
    || '(?:\x{200D}[^\pZ\t-\r\x1c-\x1f\x85\pL\pN][\pM\x{1F3FB}-\x{1F3FF}]*)*'
);
