-- discounts: One row per order of a Kneser-Ney model, with what it takes from a count of 1, 2, and 3 or more:
-- ngram_order, d1, d2, d3, fallback. Where the counts give no sound estimate, fallback is true and the discounts are 0.5, 1, 1.5.
CREATE MACRO discounts(model_order := ${order}) AS TABLE
SELECT ngram_order,
       CASE WHEN sound THEN e1 ELSE 0.5 END AS d1,
       CASE WHEN sound THEN e2 ELSE 1.0 END AS d2,
       CASE WHEN sound THEN e3 ELSE 1.5 END AS d3,
       NOT sound AS fallback
FROM (
    SELECT ngram_order,
           t[1] / (t[1] + 2 * t[2]) AS y,
           1 - 2 * y * t[2] / t[1] AS e1,
           2 - 3 * y * t[3] / t[2] AS e2,
           3 - 4 * y * t[4] / t[3] AS e3,
           -- None can exceed its count. The margin keeps an exact 0 from passing as a rounding error.
           least(t[1], t[2], t[3]) > 0 AND least(e1, e2, e3) > 1e-12 AS sound
    FROM (
        SELECT ngram_order, CASE WHEN ngram_order = model_order THEN counts_of_counts ELSE counts_of_continuations END AS t
        FROM _luna.orders
        WHERE ngram_order <= model_order
    )
)
ORDER BY ngram_order;
