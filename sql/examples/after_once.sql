-- What follows "Once"? One row per next token, with the running total that a sampler draws against.
SELECT token, count, probability, sum(probability) OVER (ORDER BY count DESC, token) AS cumulative
FROM next_tokens('Once')
ORDER BY count DESC, token;
