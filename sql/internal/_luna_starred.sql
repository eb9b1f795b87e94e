-- _luna_starred: Internal. The tokens of a pattern, with a letter in place of each *. \* is a real star.
CREATE MACRO _luna_starred(pattern, any_case, letter) AS
_luna_split(list_aggregate(
    list_transform(
        string_split(_luna_plain(_luna_normalize(pattern), any_case), '\*'), lambda stretch: replace(stretch, '*', letter)
    ),
    'string_agg', '*'
));
