-- _luna_pattern_length: Internal. How many tokens a pattern has, by its first alternatives.
CREATE MACRO _luna_pattern_length(pattern, any_case := false) AS
len(_luna_starred(replace(regexp_replace(pattern, '([^\\\s])\|\S+', '\1', 'g'), '\|', '|'), any_case, 'a'));
