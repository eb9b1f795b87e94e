-- Which documents occur more than once? One row per repeated text.
SELECT min(doc_id) AS first_doc_id, count(*) AS copies, text
FROM documents
GROUP BY text
HAVING copies > 1
ORDER BY copies DESC, first_doc_id;
