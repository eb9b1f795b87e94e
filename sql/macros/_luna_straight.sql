-- _luna_straight: Internal. Text as the word unit reads it: curly quotes are straight, and soft hyphens are dropped.
CREATE MACRO _luna_straight(normal) AS
replace(replace(replace(replace(replace(normal, '‘', ''''), '’', ''''), '“', '"'), '”', '"'), chr(173), '');
