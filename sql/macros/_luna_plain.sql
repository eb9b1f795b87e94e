-- _luna_plain: Internal. Normalised text in the form in which it is compared.
CREATE MACRO _luna_plain(normal, any_case) AS
${straight}(CASE WHEN any_case THEN _luna_lower(normal) ELSE _luna_fold(normal) END);
