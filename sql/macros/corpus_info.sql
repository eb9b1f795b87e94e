-- corpus_info: One row that describes the file: documents, tokens, types, unit, ngram_order, lowercase,
-- ngrams (the distinct n-grams of each order), holdout_documents, min_count, counts_only, format_version and any attributes.
CREATE MACRO corpus_info() AS TABLE
SELECT settings.documents,
       unigrams.total AS tokens,
       unigrams.distinct_ngrams AS types,
       unit,
       settings.ngram_order,
       lowercase,
       (SELECT list(distinct_ngrams ORDER BY ngram_order) FROM _luna.orders) AS ngrams,
       holdout_documents,
       min_count,
       counts_only,
       format_version${attributes}
FROM _luna.settings, _luna.orders AS unigrams
WHERE unigrams.ngram_order = 1;
