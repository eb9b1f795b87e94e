-- _luna_commonest: Internal. The commonest n-grams of a length: ngram, ids, count. Its columns depend on the length, so the
-- statement is filled in. id_test is SQL that each id w# must pass, and document_test SQL for doc_id, or NULL.
-- With any_case, the caller has a step named kinds, from _luna_kinds.
CREATE MACRO _luna_commonest(n, id_test, document_test, least_count, top, attribute, any_case) AS TABLE
FROM query(format(
    $$
    WITH counted AS (
        FROM _luna.counts_{0} WHERE {1} AND w1 <> 0 AND w{0} > 0
    ),
    slid AS (
        SELECT COLUMNS('^w'), count(*) AS count
        FROM _luna_windows({2}, {13})
        -- An n-gram can repeat only if the stored one that it starts with does. Inside CASE, the planner cannot hash the corpus instead.
        WHERE {3} AND CASE WHEN {4} THEN true END AND CASE WHEN {5} THEN true END
        GROUP BY ALL
    ),
    merged AS ({14} {6} {15}),
    best AS (FROM merged WHERE count >= {7} ORDER BY count DESC {8} LIMIT {9})
    SELECT concat_ws('${between}' {10}) AS ngram, list_value({11}) AS ids, best.count
    FROM best {12}
    $$,
    least(n, ${answered})::INTEGER,
    'true' || _luna_each(id_test, range(1, least(n, ${answered}) + 1)),
    n::INTEGER,
    'true' || _luna_each(' AND w# <> 0' || id_test, range(1, n + 1)),
    coalesce(document_test, 'true'),
    CASE WHEN least_count > 1 AND n > ${answered} AND attribute IS NULL AND NOT any_case
         THEN 'hash(${first_ids}) IN (SELECT hash(${first_ids}) FROM _luna.counts_${answered} WHERE count >= ' || least_count::BIGINT || ')'
         ELSE 'true' END,
    CASE WHEN n <= ${answered} AND document_test IS NULL AND attribute IS NULL THEN 'counted' ELSE 'slid' END,
    least_count::BIGINT,
    _luna_each(', w#', range(1, n + 1)),
    coalesce(nullif(top::BIGINT, 0)::VARCHAR, 'NULL'),
    _luna_each(', t#.token', range(1, n + 1)),
    _luna_each(', w#', range(1, n + 1))[3:],
    _luna_each(' LEFT JOIN ' || CASE WHEN any_case THEN 'kinds' ELSE _luna_layer('types', attribute) END || ' AS t# ON t#.id = w#', range(1, n + 1)),
    coalesce('''' || replace(attribute::VARCHAR, '''', '''''') || '''', 'NULL'),
    CASE WHEN any_case THEN 'SELECT sum(count)::BIGINT AS count' || _luna_each(', k#.kind AS w#', range(1, n + 1)) ELSE '' END || ' FROM',
    CASE WHEN any_case THEN 'AS own' || _luna_each(' JOIN kinds AS k# ON k#.id = own.w#', range(1, n + 1)) || ' GROUP BY ALL' ELSE '' END
));
