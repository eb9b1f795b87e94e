-- _luna_surprise: Internal. O ln(O / E) for one cell of a table.
CREATE MACRO _luna_surprise(cell, its_row, its_column, everything) AS
CASE WHEN cell > 0 THEN cell * ln(cell::DOUBLE * everything / (its_row::DOUBLE * its_column)) ELSE 0 END;
