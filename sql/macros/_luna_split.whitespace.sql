-- _luna_split: Internal. The stretches between whitespace, as Python's str.split gives them.
CREATE MACRO _luna_split(normal) AS
CASE
    -- A build asks about one piece at a time, and a test is much quicker than an extraction.
    WHEN normal <> '' AND NOT regexp_matches(normal, '[${space}]') THEN [normal]
    ELSE regexp_extract_all(normal, '[^${space}]+')
END;
