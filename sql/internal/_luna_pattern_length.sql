-- _luna_pattern_length: Internal. How many tokens a pattern has, by its first alternatives.
CREATE MACRO _luna_pattern_length(pattern, any_case := false) AS
len(_luna_starred(list_aggregate(list_transform(_luna_alternatives(pattern), lambda stretch: stretch[1]), 'string_agg', ''), any_case, 'a'));
