-- _luna_each: Internal. Some SQL, repeated with each of a list of numbers in place of #.
CREATE MACRO _luna_each(fragment, numbers) AS
coalesce(list_aggregate(list_transform(numbers, lambda number: replace(fragment, '#', number::VARCHAR)), 'string_agg', ''), '');
