-- models: One row per model that luna train has stored.
--   model: Its name, for --model.
--   kind: What it is, such as lstm.
--   parameters: How many weights it has.
--   stale: Whether the documents, or the rule that cuts them, have changed since it was trained.
--   epochs: How many times it had read the corpus when its weights were at their best.
--   seconds: How long that took.
--   perplexity: Its perplexity then on the documents that it set aside, with the rare types as one; for dan, that of their labels.
--   accuracy: The share of documents that dan labelled rightly, of some that it did not learn from.
--   settings: Its sizes and rates, as JSON.
CREATE VIEW models AS
SELECT model, kind, parameters, stale, epochs, seconds, perplexity, accuracy, settings
FROM _luna.models;
