-- documents: This file was built with --counts-only. Reading this view, or anything that needs the text, is an error.
--   others: Left out.
CREATE VIEW documents AS
-- Each column is an error too: from constants, the planner could prove a join empty and never read the view.
SELECT ${error}::BIGINT AS doc_id, ${error}::VARCHAR AS text, ${error}::VARCHAR AS source
WHERE ${error};

CREATE VIEW _luna.positions AS
SELECT ${error}::BIGINT AS rowid, ${error}::BIGINT AS doc_id, ${error}::INTEGER AS id
WHERE ${error};

CREATE VIEW _luna.spans AS
SELECT ${error}::BIGINT AS doc_id, ${error}::BIGINT AS start, ${error}::BIGINT AS tokens,
       ${error}::DOUBLE AS count_norm, ${error}::DOUBLE AS plain_norm, ${error}::DOUBLE AS sklearn_norm
WHERE ${error};
