-- _luna_asked_phrases: Internal. One row per distinct phrase of a list that is not empty: as it was typed, and as it is compared.
CREATE MACRO _luna_asked_phrases(phrase_list, any_case) AS TABLE
SELECT phrase, _luna_plain(_luna_normalize(phrase), any_case) AS plain
FROM (SELECT DISTINCT unnest(phrase_list::VARCHAR[]) AS phrase)
WHERE plain <> '';
