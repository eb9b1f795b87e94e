-- _luna_concordance: Internal. The lines of find, by characters or by tokens.
CREATE MACRO _luna_concordance(phrase_text, by_letters, any_case, condition, top, width) AS TABLE
FROM _luna_lines(
    format(
        CASE WHEN by_letters THEN 'FROM _luna_substring_hits(_luna_plain(_luna_normalize({0}), {1}), {1}, {2}, {3})'
             ELSE 'FROM _luna_token_hits({0}, {1}, {2}, {3})' END,
        _luna_literal(phrase_text), any_case::BOOLEAN, _luna_literal(condition), coalesce(nullif(top::BIGINT, 0)::VARCHAR, 'NULL')
    ),
    by_letters,
    width
);
