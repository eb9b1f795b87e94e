-- _luna_weights: Internal. One row per type, with what one occurrence of it weighs: id, token, weight.
CREATE MACRO _luna_weights(scheme) AS TABLE
SELECT id, token, _luna_idf(scheme, documents, (SELECT count(*) FROM _luna.spans)) AS weight
FROM _luna.types;
