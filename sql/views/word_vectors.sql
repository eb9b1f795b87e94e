-- word_vectors: One row per trained model and token that has a vector in it.
--   model: The model's name, as in the view models.
--   token: The token's text.
--   vector: Its vector. Compare two of one model with list_cosine_similarity.
CREATE VIEW word_vectors AS
SELECT types.model, token, matrices.weights AS vector
FROM _luna.model_types AS types
JOIN _luna.weights AS matrices ON matrices.model = types.model AND place = class
WHERE name = 'embedding';
