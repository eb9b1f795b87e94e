-- A table of counts, still empty.
CREATE TABLE ${table} (${columns});
