-- Is Luna commoner than Lily? One row per name, with the number of documents that hold it.
SELECT token, count, documents
FROM vocabulary
WHERE token IN ('Luna', 'Lily')
ORDER BY count DESC;
