-- _luna.orders: one row per order, so that a total never costs a scan.
CREATE TABLE _luna.orders (
    ngram_order INTEGER,
    -- N-grams inside documents, as users count them.
    total BIGINT,
    distinct_ngrams BIGINT,
    singletons BIGINT,
    -- The rows of its table, after any pruning.
    cells BIGINT,
    -- With boundaries, as a model counts them: how many n-grams have a count of 1, 2, 3 and 4,
    -- and how many have such a continuation count. Kneser-Ney's discounts come from these.
    counts_of_counts BIGINT[],
    counts_of_continuations BIGINT[]
);
