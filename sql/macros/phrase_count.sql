-- phrase_count: One row for a phrase of any length: phrase, count, per_million.
CREATE MACRO phrase_count(phrase_text) AS TABLE
SELECT phrase_text AS phrase, count, count * 1e6 / (SELECT nullif(total, 0) FROM _luna.orders WHERE ngram_order = 1) AS per_million
FROM _luna_kept_count(phrase_text);
