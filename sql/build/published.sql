-- _luna.published: one row per view or macro that the build made, with its comment. Redefining one changes
-- or clears the comment, which is how a later version tells its own from the user's, whatever their names.
CREATE TABLE _luna.published AS
SELECT unnest($names::VARCHAR[]) AS name, unnest($comments::VARCHAR[]) AS comment;
