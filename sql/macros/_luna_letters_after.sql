-- _luna_letters_after: Internal. One row per occurrence of a text, overlaps included, with the next character. The end is ''.
CREATE MACRO _luna_letters_after(needle, at_start) AS TABLE
SELECT substr(body, length(needle) + 1, 1) AS letter
FROM (SELECT _luna_fold(text) AS body FROM documents)
WHERE at_start AND body ^@ needle
UNION ALL
SELECT substr(gap || CASE WHEN another THEN needle ELSE '' END, unnest([0] || _luna_overlaps(needle, shifts, gap, another)) + 1, 1)
FROM (
    SELECT shifts, left(unnest(gaps[2:]), length(needle)) AS gap, unnest(range(2, len(gaps) + 1)) < len(gaps) AS another
    FROM (
        SELECT string_split(body, needle) AS gaps, _luna_shifts(needle) AS shifts
        FROM (SELECT _luna_fold(text) AS body FROM documents)
        WHERE NOT at_start AND contains(body, needle)
    )
);
