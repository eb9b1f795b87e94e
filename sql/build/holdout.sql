-- holdout: One row per document that --holdout set aside for evaluation. None of them is counted.
--   doc_id: The document's number, from the same series as in the table documents.
--   text: The text, normalised as in the table documents.
--   ${source}: The file that the document came from.
--   others: A column of the input.
CREATE TABLE holdout (doc_id BIGINT, text VARCHAR USING COMPRESSION zstd, ${source} VARCHAR ${other_columns});
