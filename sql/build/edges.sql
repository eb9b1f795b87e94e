-- _luna.edges: one row per bigram that starts or ends a document, unpruned. DuckDB and Spark both run this.
SELECT w1, w2, count
FROM ${whole}counts_2
WHERE w1 = 0 OR w2 = 0
