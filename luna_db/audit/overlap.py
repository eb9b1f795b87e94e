"""Find the longest run that each text shares with the corpus, and keep its other columns beside the answer."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from luna_db.ingest.documents import numbered, slices
from luna_db.ingest.stage import Stage
from luna_db.settings import Settings
from luna_db.store.session import Session
from luna_db.store.statements import id_columns, statement
from luna_db.store.statements import numbered as numbered_list
from luna_db.tokens.tokenizer import tokenizer_of

COLUMNS = ["text", "longest_match", "seen_share", "doc_id", "passage"]
_SLICE_BYTES = 8_000_000
# What the search cannot spill, as a share of the room outside DuckDB: so much in any case, and so much for each token.
_FIXED_BYTES, _TOKEN_BYTES = 50_000_000, 1200


def overlap(session: Session, tables: Iterable[pa.Table], order: int) -> DuckDBPyRelation:
    prefix = session.scratch_prefix()
    stage = Stage(prefix)
    for part in slices(numbered(tables), min(_SLICE_BYTES, session.room // 10)):
        stage.add(session, part)
    query, others = stage.beside(session, COLUMNS)
    texts, batch, found = f"{prefix}texts", f"{prefix}batch", f"{prefix}found"
    session.run(f"CREATE TEMP TABLE {texts} AS SELECT doc_id AS _luna_row, text, {others} FROM ({query})")
    for number, (start, stop) in enumerate(_batches(session, texts)):
        rows = f"FROM {texts} WHERE _luna_row > {start} AND _luna_row <= {stop}"
        session.run(f"CREATE OR REPLACE TEMP TABLE {batch} AS SELECT text {rows}")
        keep = f"INSERT INTO {found}" if number else f"CREATE TEMP TABLE {found} AS"
        matches = session.arrow(_statement(session.settings, batch, order))
        session.run(f"{keep} FROM _luna_found", _luna_found=_with_passages(session, matches))
    answer = session.relation(
        f"SELECT found.*, given.* EXCLUDE (_luna_row, text) FROM {found} AS found POSITIONAL JOIN {texts} AS given"
    )
    return session.owning([*stage.tables, texts, batch, found], answer)


def _statement(settings: Settings, texts: str, order: int) -> str:
    seeds = [1, 2, 3, 4, 8, *([16, 32] if settings.rule.token_bytes == 1 else [])]
    widths = sorted({*seeds, order})

    def key(n: int) -> str:
        return f"hash({id_columns(n)})"

    def grams(n: int) -> str:
        """The counts are shorter than the positions."""
        return f"_luna.counts_{n}" if n <= settings.answered_order else f"_luna_windows({n})"

    return statement(
        "audit/overlap",
        texts=texts,
        order=order,
        widths=widths,
        seed_widths=seeds,
        keys=" ".join(f"WHEN {n} THEN hash({numbered_list('ids[place + #]', range(n))})" for n in widths),
        seen=" UNION ALL ".join(
            f"FROM asked WHERE width = {n} AND key IN (SELECT {key(n)} FROM {grams(n)})" for n in widths
        ),
        occurrences=" UNION ALL ".join(
            f"SELECT {n} AS width, {key(n)} AS key, doc_id, slot FROM _luna_windows({n}) "
            f"WHERE key IN (SELECT key FROM seeds WHERE width = {n})"
            for n in seeds
        ),
    )


def _with_passages(session: Session, matches: pa.Table) -> pa.Table:
    """Each longest match as its text spells it."""
    texts, tokens = matches["text"].to_pylist(), matches["tokens"].combine_chunks()
    starts, stops = tokenizer_of(session).places(texts, tokens.flatten().to_pylist())
    firsts = tokens.offsets.to_numpy()[:-1] + matches["place"].fill_null(1).to_numpy() - 1
    whole, spans = "".join(texts), zip(firsts.tolist(), matches["longest_match"].to_pylist(), strict=True)
    passages = [whole[starts[first] : stops[first + length - 1]] if length else None for first, length in spans]
    return matches.select(COLUMNS[:-1]).append_column("passage", pa.array(passages, pa.string()))


def _batches(session: Session, texts: str) -> Iterable[tuple[int, int]]:
    """Ranges of rows that fit in memory. Each costs one search of the corpus."""
    sizes = session.arrays(f"SELECT coalesce(strlen(text), 0) AS size FROM {texts}")["size"]
    tokens = sizes.cumsum() // min(session.settings.rule.token_bytes, 4)
    room = max(session.room - _FIXED_BYTES, session.room // 4)
    cuts = np.flatnonzero(np.diff(tokens * _TOKEN_BYTES // room)) + 1
    return pairwise([0, *cuts.tolist(), len(sizes)])
