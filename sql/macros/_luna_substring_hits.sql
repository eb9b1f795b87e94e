-- _luna_substring_hits: Internal. One row for each of a substring's first occurrences: its document, first character and length.
CREATE MACRO _luna_substring_hits(needle, any_case, condition, top) AS TABLE
SELECT doc_id, reached + 1 + unnest([0] || _luna_overlaps(needle, _luna_shifts(needle), gap_after, another)) AS place, length(needle) AS size
FROM (
    -- Both sums stream. The first runs on through the documents, and the second takes it back to this one's start.
    SELECT *, (sum(length(gap) + length(needle)) OVER (ROWS UNBOUNDED PRECEDING) - earlier - length(needle))::BIGINT AS reached
    FROM (
        SELECT doc_id, earlier, unnest(gaps[:-2]) AS gap, unnest(gaps[2:]) AS gap_after, unnest(range(2, len(gaps) + 1)) < len(gaps) AS another
        FROM (
            SELECT doc_id, gaps, sum(covered) OVER (ROWS UNBOUNDED PRECEDING) - covered AS earlier
            FROM (
                SELECT doc_id, string_split(body, needle) AS gaps, length(body) - length(gaps[-1]) AS covered
                FROM (
                    FROM (SELECT doc_id, _luna_plain(text, any_case) AS body FROM documents SEMI JOIN _luna_chosen(condition) USING (doc_id))
                    WHERE needle <> '' AND contains(body, needle)
                    ORDER BY doc_id
                    LIMIT top
                )
            )
        )
    )
)
ORDER BY doc_id, place
LIMIT top;
