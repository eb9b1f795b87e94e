-- unspaced: one row, true if most of the text is in long tokens of scripts that are written without spaces.
SELECT coalesce(sum(count * strlen(token)) FILTER (
           strlen(token) >= 12 AND regexp_matches(token, '[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{4}')
       ) > 0.4 * sum(count * strlen(token)), false)
FROM _luna.types;
