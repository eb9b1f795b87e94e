-- A run of the documents, into the table documents or holdout.
INSERT INTO ${table} BY NAME
SELECT * EXCLUDE (${form}) RENAME (${file} AS ${source})
FROM (${staged})
WHERE ${is_held_out} = ${held_out};
