-- _luna_lines: Internal. The rows of a query for doc_id, place and size, each with that stretch of its document (spelled) and at
-- least width characters before and after it. Places count a document's pieces: its letters, or else its tokens.
CREATE MACRO _luna_lines(hits_query, by_letters, width) AS TABLE
-- The documents that have a hit are laid end to end in short parts, so that no row carries a long one.
FROM query(format(
    $$
    WITH hits AS MATERIALIZED (SELECT hit, hit.doc_id, row_number() OVER () AS line FROM ({0}) AS hit),
    parts AS MATERIALIZED (
        SELECT *, (sum(strlen(text)) OVER (ROWS UNBOUNDED PRECEDING))::BIGINT AS stop, stop - strlen(text) AS base
        FROM (
            SELECT doc_id, unnest(texts) AS text, generate_subscripts(texts, 1) = len(texts) AS is_last, len(texts) = 1 AS is_whole
            FROM (SELECT doc_id, _luna_parts(text, {1}) AS texts FROM documents WHERE doc_id IN (SELECT doc_id FROM hits))
        )
    ),
    counted AS MATERIALIZED (
        SELECT *, (sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size)::BIGINT AS earlier
        -- No piece follows a last part, so any number that is large enough will do.
        FROM (SELECT doc_id, base, stop, CASE WHEN is_last THEN 2 * strlen(text) ELSE {2} END AS size FROM parts ORDER BY base)
    ),
    marks AS MATERIALIZED (
        SELECT line, base, mark - earlier - opens AS passed, floor, ceiling
        FROM (
            SELECT line, floor, ceiling, origin + hit.place + unnest([0, hit.size - 1]) AS mark, unnest([1, 0]) AS opens
            FROM hits
            JOIN (SELECT doc_id, min(earlier) AS origin, min(base) AS floor, max(stop) AS ceiling FROM counted GROUP BY doc_id) USING (doc_id)
        )
        JOIN (SELECT *, unnest(range(earlier >> 9, ((earlier + size) >> 9) + 1)) AS near FROM counted) ON near = mark >> 9
        WHERE CASE WHEN mark > earlier THEN mark <= earlier + size END
    ),
    stretches AS MATERIALIZED (
        -- No character takes more than four bytes.
        SELECT line, doc_id, min(byte) AS low, max(byte) AS high,
               greatest(low - 4 * {4}, min(floor)) AS first, least(high + 4 * {4}, min(ceiling)) AS last
        FROM (
            SELECT line, doc_id, floor, ceiling, (base + coalesce(list_sum(lengths[:passed]), 0))::BIGINT AS byte
            FROM marks
            JOIN (
                SELECT doc_id, base, list_transform({3}, lambda piece: strlen(piece)) AS lengths
                FROM parts
                WHERE CASE WHEN base IN (SELECT base FROM marks) THEN true END
            ) USING (base)
        )
        GROUP BY line, doc_id
    ),
    bodies AS (
        SELECT line, encode(text) AS body, low - base AS opening, high - base AS closing
        FROM stretches
        JOIN (FROM parts WHERE is_whole) USING (doc_id)
        UNION ALL
        -- Only a long document's lines are pieced together, since this cannot spill.
        SELECT line, encode(string_agg(text, '' ORDER BY base)), low - min(base), high - min(base)
        FROM (SELECT *, unnest(range(first >> 9, (last >> 9) + 1)) AS near FROM stretches)
        JOIN (SELECT *, unnest(range(base >> 9, (stop >> 9) + 1)) AS near FROM parts WHERE NOT is_whole) USING (doc_id, near)
        WHERE CASE WHEN near = greatest(base, first) >> 9 THEN base <= last AND stop >= first END
        GROUP BY line, low, high
    )
    -- A character that a slice cuts through is dropped.
    SELECT unnest(hit),
           decode(from_hex(regexp_replace(hex(body[greatest(opening - 4 * {4}, 1):opening]), '^([89AB].)+', ''))) AS before,
           decode(body[opening + 1:closing]) AS spelled,
           decode(from_hex(regexp_replace(
               hex(body[closing + 1:closing + 4 * {4}]), '([C-F].|[EF].[89AB].|F.[89AB].[89AB].)$', ''
           ))) AS after
    FROM hits
    JOIN bodies USING (line)
    $$,
    hits_query,
    by_letters::BOOLEAN,
    CASE WHEN by_letters THEN 'length(_luna_plain(text, false))' ELSE 'len(_luna_spelled(text))' END,
    CASE WHEN by_letters THEN '_luna_letters(text)' ELSE '_luna_spelled(text)' END,
    width::BIGINT
));
