-- _luna_layer: Internal. The name of the table types or positions, for the words or for one of their attributes.
CREATE MACRO _luna_layer(table_name, attribute) AS
'_luna."' || table_name || coalesce('_' || replace(nullif(lower(attribute::VARCHAR), 'word'), '"', '""'), '') || '"';
