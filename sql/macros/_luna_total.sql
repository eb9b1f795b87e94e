-- _luna_total: Internal. One row: the number of tokens in the documents that meet a condition.
CREATE MACRO _luna_total(condition) AS TABLE
SELECT total FROM _luna.orders WHERE ngram_order = 1 AND condition IS NULL
UNION ALL
FROM (SELECT sum(tokens)::BIGINT FROM _luna.spans SEMI JOIN _luna_chosen(condition) USING (doc_id)) WHERE condition IS NOT NULL;
