-- _luna.types_NAME and _luna.positions_NAME: as types and positions are for the words, for one attribute of the tokens.
CREATE TEMP VIEW annotated AS
SELECT doc_id, place, coalesce(value, '') AS token
FROM (SELECT doc_id, generate_subscripts(${tokens}, 1) AS place, unnest(${tokens}) AS word, unnest(${attribute}) AS value FROM documents)
WHERE NOT regexp_full_match(word, '[${space}]*');

CREATE TABLE _luna.${types} AS
SELECT (row_number() OVER (ORDER BY token))::INTEGER AS id, token, count(*) AS count
FROM annotated
GROUP BY token
ORDER BY id;

CREATE TABLE _luna.${positions} AS
SELECT doc_id, id
FROM (
    SELECT doc_id, 0 AS place, 0 AS id FROM documents
    UNION ALL
    SELECT doc_id, place, id FROM annotated JOIN _luna.${types} USING (token)
)
ORDER BY doc_id, place;

DROP VIEW annotated;
