-- repeated_passages: One row per passage of at least min_length tokens (10 or more) that occurs more than once, commonest first:
-- opening (its first min_length tokens, as the document spells them), count, and the first doc_id that holds it.
-- One, two, three or six tokens over and over, such as a row of dots, are no passage.
CREATE MACRO repeated_passages(min_length := 12, top := NULL) AS TABLE
WITH slid AS (
    -- w1 is the token before the passage.
    SELECT doc_id, slot + 1 AS slot, w1 AS previous, hash(*COLUMNS('^w([2-9]|\d\d+)$')) AS passage
    FROM _luna_windows(min_length + 1)
    -- Its first stored n-gram must repeat. Inside CASE, the planner cannot choose to hash the corpus instead.
    WHERE CASE WHEN hash(${after_first}) IN (SELECT hash(*COLUMNS('^w')) FROM _luna.counts_${answered} WHERE count > 1)
               THEN least(*COLUMNS('^w([2-9]|\d\d+)$')) > 0 END
      AND CASE WHEN w2 = w8 THEN array_slice([*COLUMNS('^w')], 2, -7) <> array_slice([*COLUMNS('^w')], 8, -1) ELSE true END
),
repeats AS MATERIALIZED (
    SELECT count(*) AS count, min(doc_id) AS doc_id, min(slot) AS first_slot, min(slot) + min_length - 1 AS last_slot
    FROM slid
    GROUP BY passage
    -- If the same token always comes before, this is the middle of a longer passage.
    HAVING count(*) > 1 AND (min(previous) <> max(previous) OR min(previous) = 0)
    ORDER BY count DESC, first_slot
    LIMIT nullif(top, 0)
),
stretches AS (FROM _luna_stretches('repeats'))
SELECT spelled AS opening, count, doc_id
FROM _luna_lines('stretches', false, 0)
ORDER BY count DESC, first_slot;
