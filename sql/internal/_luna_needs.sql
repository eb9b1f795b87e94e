-- _luna_needs: Internal. A count, if the file has kept every pair that occurs so often.
CREATE MACRO _luna_needs(least_count) AS
CASE WHEN greatest(least_count, 1) >= ${least_known} THEN least_count
     ELSE error('this needs pairs that --min-count ${least_known} left out. Build the file again without that option.') END;
