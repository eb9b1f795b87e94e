-- _luna_caseless_bags: Internal. One row per document and token in lower case: its count there, and its weight in a scheme.
CREATE MACRO _luna_caseless_bags(scheme) AS TABLE
WITH bags AS (
    SELECT doc_id, token, count(*) AS count
    FROM _luna.positions
    JOIN (SELECT id, _luna_caseless(token, true) AS token FROM _luna.types) USING (id)
    GROUP BY ALL
),
weights AS (
    SELECT token, _luna_idf(scheme, documents, (SELECT count(*) FROM _luna.spans)) AS weight
    FROM (SELECT token, count(*) AS documents FROM bags GROUP BY token)
)
FROM bags JOIN weights USING (token);
