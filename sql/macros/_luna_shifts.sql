-- _luna_shifts: Internal. The distances at which a text can overlap itself: [2] for 'aba'.
CREATE MACRO _luna_shifts(needle) AS
list_filter(range(1, length(needle)), lambda shift: needle ^@ needle[shift + 1:]);
