-- _luna_normalize: Internal. A phrase as a document would hold it: no BOM, LF line ends, NFC.
CREATE MACRO _luna_normalize(typed) AS
-- nfc_normalize stops at a NUL, so it is given the stretches between them.
list_aggregate(
    list_transform(
        string_split(regexp_replace(ltrim(typed, chr(65279)), '\r\n?', chr(10), 'g'), chr(0)),
        lambda stretch: nfc_normalize(stretch)
    ),
    'string_agg', chr(0)
);
