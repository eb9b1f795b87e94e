-- _luna.settings: one row, with the choices that the file was built with.
-- last_doc_id is the highest ever given, so that a removed document's id is not given again.
CREATE TABLE _luna.settings AS
SELECT $format_version::INTEGER AS format_version,
       $written_by::VARCHAR AS written_by,
       $unit::VARCHAR AS unit,
       $ngram_order::INTEGER AS ngram_order,
       $lowercase::BOOLEAN AS lowercase,
       $last_doc_id::BIGINT AS last_doc_id,
       $holdout::DOUBLE AS holdout,
       $documents::BIGINT AS documents,
       $holdout_documents::BIGINT AS holdout_documents,
       $min_count::BIGINT AS min_count,
       $counts_only::BOOLEAN AS counts_only,
       $indexed::BOOLEAN AS indexed,
       $rule::VARCHAR AS rule,
       $token_column::VARCHAR AS token_column,
       $attributes::VARCHAR[] AS attributes;
