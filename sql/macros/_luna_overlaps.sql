-- _luna_overlaps: Internal. Splitting a text finds the occurrences that do not overlap; each other one starts inside one of
-- those. Given the gap after one, and whether another follows that, these are the shifts at which it does.
CREATE MACRO _luna_overlaps(needle, its_shifts, gap_after, another) AS
list_filter(its_shifts, lambda shift: (left(gap_after, shift) || CASE WHEN another THEN needle ELSE '' END) ^@ right(needle, shift));
