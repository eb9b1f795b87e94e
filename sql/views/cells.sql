-- _luna.cells: one row per n-gram of every order n: its context c1, c2, … padded with -2, its last id
-- and its count. A filter on n leaves one table to scan, so a macro can serve every order.
CREATE VIEW _luna.cells AS
${every_order};
