-- transitions_n: One row per context and next token, from the ${n}-grams. A context's probabilities sum to 1.
--   w#: Token # of the context. NULL is the start of a document.
--   token: The next token. NULL is the end of a document.
--   count: How often the token follows the context.
--   probability: The count, divided by the count of the context.
CREATE VIEW transitions_${n} AS
SELECT ${context}, t${n}.token, counts.count, counts.count / contexts.count AS probability
FROM _luna.counts_${n} AS counts
JOIN _luna.counts_${shorter} AS contexts USING (${context_ids})
${joins};
