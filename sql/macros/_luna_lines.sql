-- _luna_lines: Internal. The rows of a query for doc_id, place and size, each with that stretch of its document (spelled) and at
-- least width characters before and after it. Places count the pieces that cutter cuts the text into.
CREATE MACRO _luna_lines(hits_query, cutter, width) AS TABLE
-- Places become byte offsets, so that no row carries a long document's list of pieces.
FROM query(format(
    $$
    WITH hits AS MATERIALIZED ({0}),
    texts AS MATERIALIZED (SELECT doc_id, text FROM documents WHERE doc_id IN (SELECT doc_id FROM hits)),
    cut AS (
        SELECT doc_id, lengths, sum(list_sum(lengths)) OVER (ROWS UNBOUNDED PRECEDING) - list_sum(lengths) AS earlier
        FROM (SELECT doc_id, list_transform({1}, lambda piece: strlen(piece)) AS lengths FROM texts)
    ),
    pieces AS (
        -- Both sums stream. This one runs on through the documents, and the other takes it back to this one's start.
        SELECT (doc_id << 31) + piece AS mark, bytes, (sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - earlier)::BIGINT AS last_byte
        FROM (SELECT doc_id, earlier, unnest(lengths) AS bytes, generate_subscripts(lengths, 1) AS piece FROM cut)
    ),
    marked AS MATERIALIZED (
        FROM pieces
        WHERE CASE WHEN mark IN (SELECT (doc_id << 31) + unnest([place, place + size - 1]) FROM hits) THEN true END
    ),
    stretches AS MATERIALIZED (
        SELECT doc_id, list(struct_pack(hit := hits, low := opening.last_byte - opening.bytes, high := closing.last_byte)) AS found
        FROM hits
        JOIN marked AS opening ON opening.mark = (doc_id << 31) + place
        JOIN marked AS closing ON closing.mark = (doc_id << 31) + place + size - 1
        GROUP BY doc_id
    )
    -- No character takes more than four bytes. One that the slice cuts through is dropped.
    SELECT unnest(stretch.hit),
           decode(from_hex(regexp_replace(hex(body[greatest(stretch.low - 4 * {2}, 1):stretch.low]), '^([89AB].)+', ''))) AS before,
           decode(body[stretch.low + 1:stretch.high]) AS spelled,
           decode(from_hex(regexp_replace(
               hex(body[stretch.high + 1:stretch.high + 4 * {2}]), '([C-F].|[EF].[89AB].|F.[89AB].[89AB].)$', ''
           ))) AS after
    FROM (SELECT body, unnest(found) AS stretch FROM (SELECT doc_id, encode(text) AS body FROM texts) JOIN stretches USING (doc_id))
    $$,
    hits_query, cutter, width::BIGINT
));
