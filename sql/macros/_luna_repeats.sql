-- _luna_repeats: Internal. One row for each of the commonest repeated passages: where it first occurs, and its count.
CREATE MACRO _luna_repeats(min_length, top) AS TABLE
SELECT doc_id, first_slot - start AS place, min_length AS size, count
FROM (
    SELECT count(*) AS count, min(doc_id) AS doc_id, min(slot) + 1 AS first_slot
    FROM (
        -- w1 is the token before the passage.
        SELECT doc_id, slot, w1, hash(*COLUMNS('^w([2-9]|[1-9][0-9]+)$')) AS key
        FROM _luna_windows(min_length + 1)
        -- Its first stored n-gram must repeat. Inside CASE, the planner cannot choose to hash the corpus instead.
        WHERE CASE WHEN hash(${after_first}) IN (SELECT hash(*COLUMNS('^w')) FROM _luna.counts_${answered} WHERE count > 1)
                   THEN least(*COLUMNS('^w([2-9]|[1-9][0-9]+)$')) > 0 END
          AND CASE WHEN w2 = w8 THEN array_slice([*COLUMNS('^w')], 2, -7) <> array_slice([*COLUMNS('^w')], 8, -1) ELSE true END
    )
    GROUP BY key
    -- If the same token always comes before, this is the middle of a longer passage.
    HAVING count(*) > 1 AND (min(w1) <> max(w1) OR min(w1) = 0)
    ORDER BY count DESC, first_slot
    LIMIT top
) AS repeats
JOIN _luna.spans USING (doc_id);
