-- top_ngrams: One row per n-gram of a length, commonest first: ngram, count, per_million.
-- Give top := 20 rather than LIMIT 20: it cuts the list before the ids get their text back.
CREATE MACRO top_ngrams(ngram_length, top := NULL) AS TABLE
SELECT string_agg(token, ${between_tokens} ORDER BY place) AS ngram,
       pieces.count,
       pieces.count * 1e6 / any_value(total) AS per_million
FROM (
    SELECT ids, count, unnest(ids) AS id, generate_subscripts(ids, 1) AS place
    FROM _luna_commonest(ngram_length, top)
) AS pieces
JOIN _luna.types USING (id)
JOIN _luna.orders ON ngram_order = 1
GROUP BY ids, pieces.count
ORDER BY pieces.count DESC, ids;
