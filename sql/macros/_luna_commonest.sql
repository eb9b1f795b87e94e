-- _luna_commonest: Internal. top_ngrams, once the length is known.
-- N-grams are formed first and tested afterwards, so leaving a token out makes no new neighbours.
CREATE MACRO _luna_commonest(n, top, pattern, any_case, condition, no_punctuation, stop_words, min_count) AS TABLE
FROM query(format(
    $$
    WITH fitting AS (FROM _luna_fitting({0}, {1})),
         unwanted AS (SELECT id FROM _luna.types WHERE _luna_is_unwanted(token, {2}, {3}))
    SELECT concat_ws(${between_tokens} {11}) AS ngram, ngrams.count, ngrams.count * 1e6 / total AS per_million
    FROM ($$
    || CASE WHEN n <= ${answered} AND condition IS NULL
       THEN 'FROM _luna.counts_{4} WHERE w1 <> 0 AND w{4} > 0 {6}'
       ELSE $$SELECT COLUMNS('^w'), count(*) AS count
              FROM _luna_windows({4})
              WHERE {13} {6} {9}$$
            || CASE WHEN condition IS NULL THEN '' ELSE ' AND CASE WHEN doc_id IN (SELECT doc_id FROM _luna_chosen({5})) THEN true END' END
            || ' GROUP BY ALL'
       END
    || $$ ORDER BY count DESC {7} LIMIT {8}) AS ngrams
    {12}
    CROSS JOIN _luna_total({5})
    WHERE ngrams.count >= {10}
    ORDER BY ngrams.count DESC {7}
    $$,
    _luna_literal(pattern), any_case::BOOLEAN, no_punctuation::BOOLEAN, _luna_literal(stop_words),
    n::INTEGER,
    _luna_literal(condition),
    _luna_each(concat(
        CASE WHEN pattern IS NOT NULL THEN ' AND w# IN (SELECT id FROM fitting WHERE place = #)' END,
        CASE WHEN no_punctuation OR stop_words IS NOT NULL THEN ' AND w# NOT IN (FROM unwanted)' END
    ), range(1, n + 1)),
    _luna_each(', w#', range(1, n + 1)),
    coalesce(nullif(top::BIGINT, 0)::VARCHAR, 'NULL'),
    -- An n-gram can repeat only if the stored one that it starts with does. Inside CASE, the planner cannot hash the corpus instead.
    CASE WHEN min_count > 1 AND n > ${answered} THEN format(
        $$AND CASE WHEN hash(${first_ids}) IN (SELECT hash(${first_ids}) FROM _luna.counts_${answered} WHERE count >= {}) THEN true END$$,
        min_count::BIGINT
    ) ELSE '' END,
    min_count::BIGINT,
    _luna_each(', t#.token', range(1, n + 1)),
    _luna_each(' LEFT JOIN _luna.types AS t# ON t#.id = w#', range(1, n + 1)),
    _luna_each(' AND w# <> 0', range(1, n + 1))[6:]
));
