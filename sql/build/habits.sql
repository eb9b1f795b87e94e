-- _luna.habits: one row, with how the inputs were read, so that an addition is read alike.
CREATE TABLE _luna.habits AS
SELECT $file_column::VARCHAR AS file_column,
       $text_columns::VARCHAR[][] AS text_columns,
       map($spelled::VARCHAR[], $spellings::VARCHAR[]) AS spellings,
       $sheets::VARCHAR[] AS sheets;
