-- _luna_plain: Internal. Normalised text in the form in which it is compared. Greek has two small sigmas for one capital.
CREATE MACRO _luna_plain(normal, any_case) AS
(CASE WHEN any_case THEN (normal)${lower}.replace('ς', 'σ') ELSE (normal)${fold} END)${letters};
