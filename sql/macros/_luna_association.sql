-- _luna_association: Internal. One row per pair: w1, w2, its count, both marginals, the number of all pairs, and its PMI.
CREATE MACRO _luna_association(word_text, reach, condition) AS TABLE
FROM query(format(
    $$
    WITH marginals AS MATERIALIZED (FROM _luna_marginals({1}, {2}))
    SELECT w1, w2, count, f1, f2, pairs, log2(count * pairs / (f1 * f2)) AS pmi
    FROM _luna_pairs({0}, {1}, {2})
    JOIN (SELECT id AS w1, as_first AS f1 FROM marginals) USING (w1)
    JOIN (SELECT id AS w2, as_second AS f2 FROM marginals) USING (w2)
    CROSS JOIN (SELECT sum(as_first) AS pairs FROM marginals)
    $$,
    _luna_literal(word_text), reach::INTEGER, _luna_literal(condition)
));
