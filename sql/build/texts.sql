-- A run of the documents, into the table documents or holdout.
INSERT INTO ${table} BY NAME
SELECT * RENAME (${file} AS ${source})
FROM (${staged})
WHERE _luna_held_out(text) = ${held_out};
