-- _luna.models: one row per trained model. It learnt from so many documents, up to that doc_id, as the rule cut them.
CREATE TABLE IF NOT EXISTS _luna.models (
    model VARCHAR, kind VARCHAR, parameters BIGINT, stale BOOLEAN,
    epochs DOUBLE, seconds DOUBLE, perplexity DOUBLE, accuracy DOUBLE, settings VARCHAR,
    checks STRUCT(epochs DOUBLE, seconds DOUBLE, training_perplexity DOUBLE, perplexity DOUBLE)[],
    labels VARCHAR[], label_type VARCHAR,
    documents BIGINT, last_doc_id BIGINT, rule VARCHAR
);

-- _luna.model_types: one row per type that a model knows, in token order, with its row of the embedding or -1.
CREATE TABLE IF NOT EXISTS _luna.model_types (model VARCHAR, token VARCHAR, class INTEGER);

-- _luna.weights: one row per row of a model's matrices, in order. A vector is a matrix of one row.
CREATE TABLE IF NOT EXISTS _luna.weights (model VARCHAR, name VARCHAR, place INTEGER, weights FLOAT[]);
