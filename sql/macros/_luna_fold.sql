-- _luna_fold: Internal. The text in lower case if the file was built with --lowercase.
CREATE MACRO _luna_fold(normal) AS ${fold}(normal);
