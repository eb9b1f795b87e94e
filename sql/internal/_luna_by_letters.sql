-- _luna_by_letters: Internal. Whether to compare characters, and not tokens. A byte on its own has no letter case to ignore.
CREATE MACRO _luna_by_letters(as_substring, any_case) AS
as_substring OR (any_case AND ${in_bytes});
