-- counts_n, still empty. Naming the compression saves trying every kind.
CREATE TABLE ${table} (${id_columns}, count BIGINT NOT NULL USING COMPRESSION bitpacking);
