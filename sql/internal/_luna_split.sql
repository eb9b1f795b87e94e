-- _luna_split: Internal. The tokens of plain text, by this file's rule.
CREATE MACRO _luna_split(plain) AS
CASE
    -- A build asks about one piece at a time, and a test is much quicker than an extraction.
    WHEN ${whole} THEN [plain]
    ELSE regexp_extract_all((plain)${alone}, ${pattern})${elision}
END;
