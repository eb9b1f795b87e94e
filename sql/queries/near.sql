-- near: one row per token within reach of some matches, strongest first. _luna_around says how many times each id is there.
WITH own AS (
    SELECT id, count FROM ${types} WHERE ${whole}
    UNION ALL
    SELECT id, count(*) FROM ${positions} WHERE NOT ${whole} AND ${condition} GROUP BY id
),
counted AS (
    SELECT _luna_caseless(token, ${any_case}) AS token, sum(times)::BIGINT AS count, sum(own.count)::DOUBLE AS frequency
    FROM ${types}
    JOIN own USING (id)
    LEFT JOIN _luna_around USING (id)
    WHERE ${any_case} OR id IN (SELECT id FROM _luna_around)  -- its other cases count, wherever they are
    GROUP BY 1
    HAVING sum(times) >= $min_count
)
SELECT token, count,
       log2(count * $tokens / ($reach * frequency)) AS pmi,
       _luna_log_likelihood(count, $reach, frequency, $tokens) AS log_likelihood,
       (count - $reach * frequency / $tokens) / sqrt(count) AS t_score,
       14 + log2(2 * count / ($matches + frequency)) AS log_dice
FROM counted
WHERE NOT _luna_is_unwanted(token, $no_punctuation, $stop_words::VARCHAR)
-- Tokens that avoid the matches have a high log-likelihood too, and go last.
ORDER BY ${sort} * CASE WHEN '${sort}' = 'log_likelihood' AND pmi < 0 THEN -1 ELSE 1 END DESC, count DESC, token;
