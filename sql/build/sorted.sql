-- sorted: the windows, in the order of their ids.
CREATE TABLE memory.sorted AS
FROM ${windows}
ORDER BY ${keys};
