-- repeated_passages: One row per passage of at least min_length tokens (10 or more) that occurs more than once, commonest first:
-- opening (its first min_length tokens, as the document spells them), count, and the first doc_id that holds it.
-- One, two, three or six tokens over and over, such as a row of dots, are no passage.
CREATE MACRO repeated_passages(min_length := 12, top := NULL) AS TABLE
SELECT _luna_trimmed(spelled) AS opening, count, doc_id
FROM _luna_lines(
    format('FROM _luna_repeats({}, {})', min_length::INTEGER, coalesce(nullif(top::BIGINT, 0)::VARCHAR, 'NULL')), false, 0
)
ORDER BY count DESC, doc_id, place;
