-- _luna_idf: Internal. What one occurrence of a token weighs, given how many documents hold it and how many there are.
CREATE MACRO _luna_idf(scheme, holding, all_documents) AS
CASE scheme
    WHEN 'count' THEN 1
    WHEN 'plain' THEN ln(all_documents / holding)
    WHEN 'sklearn' THEN ln((1 + all_documents) / (1 + holding)) + 1
    ELSE error('weighting must be count or tfidf, and variant plain or sklearn')
END;
