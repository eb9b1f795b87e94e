-- _luna.positions: one row per token, in reading order. Each document opens with a row of id 0, the
-- boundary. No row is ever deleted, so rowid is the position: a column for it would double the cost.
CREATE TABLE ${text}positions (
    -- Naming the compression saves trying every kind.
    doc_id BIGINT NOT NULL USING COMPRESSION rle,
    id INTEGER NOT NULL USING COMPRESSION bitpacking
);

INSERT INTO ${text}positions
FROM encoded;
