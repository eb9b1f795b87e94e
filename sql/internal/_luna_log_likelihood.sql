-- _luna_log_likelihood: Internal. Twice the sum of O ln(O / E) over a two-by-two table, given one cell, its row, its column and the total.
CREATE MACRO _luna_log_likelihood(cell, its_row, its_column, everything) AS
greatest(2 * (
    _luna_surprise(cell, its_row, its_column, everything)
    + _luna_surprise(its_row - cell, its_row, everything - its_column, everything)
    + _luna_surprise(its_column - cell, everything - its_row, its_column, everything)
    + _luna_surprise(everything - its_row - its_column + cell, everything - its_row, everything - its_column, everything)
), 0);
