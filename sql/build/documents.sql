-- documents: One row per document. Every other table is derived from this one.
--   doc_id: The document's number, from 1 in input order. It never changes and is never given again.
--   text: The text: NFC, with LF line ends and no whitespace at either end, in its own letter case.
--   ${source}: The file that the document came from.
--   others: A column of the input.
CREATE TABLE documents (doc_id BIGINT, text VARCHAR USING COMPRESSION zstd, ${source} VARCHAR ${other_columns});
