-- _luna_pairs: Internal. One row per token and later token within reach in one document: w1, w2, their count, how often each
-- is on its side of any pair (f1, f2) and occurs at all (c1, c2), the number of all pairs, and the PMI. Given a word, one of the
-- two is that word. With any_case, a token's lowest id stands for all its cases.
CREATE MACRO _luna_pairs(word_text, reach, condition, least_count, any_case) AS TABLE
WITH chosen AS (FROM _luna.spans SEMI JOIN _luna_chosen(condition) USING (doc_id) WHERE NOT ${bigrams_serve}),
kinds AS (FROM _luna_kinds(true) WHERE any_case),
cases AS (
    SELECT id FROM _luna.types, (SELECT tokenize(word_text::VARCHAR) AS typed)
    WHERE _luna_caseless(token, any_case) = _luna_caseless(typed[1], any_case) AND len(typed) = 1
),
asked AS (SELECT coalesce(max(id), -1) AS id FROM cases),
openings AS (SELECT positions.rowid - range FROM _luna.positions SEMI JOIN cases USING (id), range(reach + 1) WHERE any_case),
slid AS (
    FROM (
        SELECT id, doc_id, [*COLUMNS('^w')] AS ids, CASE WHEN any_case THEN slot IN (FROM openings) ELSE id IN (*COLUMNS('^w')) END AS holds_it
        FROM _luna_windows(reach + 1), asked
    )
    WHERE (word_text IS NULL OR holds_it) AND (condition IS NULL OR doc_id IN (SELECT doc_id FROM chosen))
),
as_spelled AS NOT MATERIALIZED (
    SELECT c1 AS w1, cells.id AS w2, count FROM _luna.cells, asked
    WHERE ${bigrams_serve} AND n = 2 AND w1 <> 0 AND w2 > 0 AND (word_text IS NULL OR any_case OR asked.id IN (w1, w2))
    UNION ALL
    SELECT w1, w2, count(*) FROM (SELECT id, ids[1] AS w1, unnest(ids[2:coalesce(list_position(ids, 0) - 1, -1)]) AS w2 FROM slid)
    WHERE NOT ${bigrams_serve} AND (word_text IS NULL OR any_case OR id IN (w1, w2))
    GROUP BY ALL
),
counted AS (
    FROM as_spelled WHERE NOT any_case
    UNION ALL
    SELECT one.kind, other.kind, sum(count)::BIGINT
    FROM as_spelled JOIN kinds AS one ON one.id = w1 JOIN kinds AS other ON other.id = w2
    WHERE any_case AND (word_text IS NULL OR w1 IN (FROM cases) OR w2 IN (FROM cases))
    GROUP BY ALL
),
-- Every occurrence has a partner at each distance, except where the edge of its document is in the way.
shares AS (
    SELECT id, reach * count AS ahead, ahead AS behind, count AS own FROM _luna.types WHERE condition IS NULL
    UNION ALL
    SELECT id, reach * count(*) AS ahead, ahead, count(*) FROM _luna.positions SEMI JOIN chosen USING (doc_id) WHERE condition IS NOT NULL GROUP BY id
    UNION ALL
    SELECT w1 + w2, -count * (w2 = 0)::INTEGER, -count * (w1 = 0)::INTEGER, 0 FROM _luna.edges WHERE ${bigrams_serve}
    UNION ALL
    SELECT id, least(start + tokens - positions.rowid - reach, 0) AS ahead, least(positions.rowid - start - 1 - reach, 0) AS behind, 0
    FROM _luna.positions JOIN chosen USING (doc_id) WHERE NOT ${bigrams_serve} AND ahead + behind < 0
),
marginals AS (
    SELECT coalesce(kind, id) AS id, sum(ahead)::DOUBLE AS f1, sum(behind)::DOUBLE AS f2, sum(own)::DOUBLE AS own
    FROM shares LEFT JOIN kinds USING (id)
    WHERE id > 0
    GROUP BY 1
)
SELECT w1, w2, count, one.f1, other.f2, one.own AS c1, other.own AS c2, pairs, log2(count * pairs / (one.f1 * other.f2)) AS pmi
FROM counted
JOIN marginals AS one ON one.id = w1
JOIN marginals AS other ON other.id = w2
CROSS JOIN (SELECT sum(f1) AS pairs FROM marginals)
WHERE count >= CASE WHEN greatest(least_count, 1) >= ${least_known} THEN least_count
                    ELSE error('this needs pairs that --min-count ${least_known} left out. Build the file again without that option.') END;
