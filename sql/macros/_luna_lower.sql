-- _luna_lower: Internal. Text with its letter case taken away. Greek has two small sigmas for one capital.
CREATE MACRO _luna_lower(any_text) AS
replace(lower(any_text), 'ς', 'σ');
