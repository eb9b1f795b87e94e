-- sparsity: One row per order, with how empty its table is: ngram_order, total, distinct_ngrams, possible,
-- seen_share, singletons, singleton_share, unseen_share. The last needs another text, so here it is NULL.
CREATE MACRO sparsity() AS TABLE
SELECT ngram_order,
       total,
       distinct_ngrams,
       pow(types, ngram_order) AS possible,
       distinct_ngrams / nullif(possible, 0) AS seen_share,
       singletons,
       singletons / nullif(distinct_ngrams, 0) AS singleton_share,
       NULL::DOUBLE AS unseen_share
FROM _luna.orders, (SELECT distinct_ngrams AS types FROM _luna.orders WHERE ngram_order = 1)
ORDER BY ngram_order;
