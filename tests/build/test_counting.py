"""The built tables equal naive counting."""

import random
from collections import Counter
from itertools import pairwise

import duckdb
import numpy as np
import oracle
import pytest

from luna_db import Corpus
from luna_db.build import counts, positions, runs
from luna_db.build.keys import Keys


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("unit", oracle.UNITS)
def test_every_order_equals_naive_counting(unit, seed, ngram_table, monkeypatch):
    order, lowercase = [10, 1, 5, 3, 2][seed], seed % 2 == 1
    monkeypatch.setattr(positions, "SLICE_BYTES", 400)
    monkeypatch.setattr(counts, "TALLY_BITS", [0, 0, 1000, 0, 1000][seed])
    texts = oracle.random_documents(f"{unit}{seed}", documents=60)
    documents = oracle.token_lists(texts, unit, lowercase)
    corpus = Corpus.from_texts(texts, unit=unit, order=order, lowercase=lowercase)

    for n in range(1, order + 1):
        assert ngram_table(corpus, n) == oracle.ngrams(documents, n)
    assert corpus.sql("FROM tokens ORDER BY ALL").fetchall() == [
        (doc_id, position, token)
        for doc_id, tokens in enumerate(documents, 1)
        for position, token in enumerate(tokens, 1)
    ]
    assert sorted(corpus.sql("FROM vocabulary").fetchall()) == sorted(
        (token, count, sum(token in tokens for tokens in documents))
        for (token,), count in oracle.ngrams(documents, 1).items()
    )
    assert corpus.sql("SELECT total, distinct_ngrams, singletons FROM sparsity()").fetchall() == [
        (found.total(), len(found), list(found.values()).count(1))
        for found in (oracle.ngrams(documents, n) for n in range(1, order + 1))
    ]
    tokenized = corpus.sql("SELECT tokenize(text) FROM documents ORDER BY doc_id").fetchall()
    assert [tokens for (tokens,) in tokenized] == documents


@pytest.mark.parametrize("seed", range(3))
def test_transitions_include_both_boundaries(seed):
    texts = oracle.random_documents(seed, pieces=6)
    documents = oracle.token_lists(texts, "char")
    corpus = Corpus.from_texts(texts, unit="char", order=4)
    for n in (2, 3, 4):
        expected = oracle.ngrams(oracle.padded(documents), n)
        rows = corpus.sql(f"FROM transitions_{n}").fetchall()
        assert {row[:n]: row[n] for row in rows} == expected
        for row in rows:
            assert row[-1] == pytest.approx(row[n] / oracle.followers(documents, row[: n - 1]).total())


def test_continuation_counts_are_distinct_left_neighbours():
    texts = oracle.random_documents(3, documents=200, pieces=8)
    documents = oracle.padded(oracle.token_lists(texts, "char"))
    corpus = Corpus.from_texts(texts, unit="char", order=3)
    neighbours = Counter(gram[1:] for gram in oracle.ngrams(documents, 3))
    stored = corpus.sql(
        "SELECT a.token, b.token, continuations FROM _luna.repeats_2 "
        "JOIN _luna.labels a ON a.id = w1 JOIN _luna.labels b ON b.id = w2"
    ).fetchall()
    assert {row[:2]: row[2] for row in stored} == {
        gram: count if gram[0] is None else neighbours[gram]
        for gram, count in oracle.ngrams(documents, 2).items()
        if count > 1
    }


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    words = [f"w{number}" for number in rng.zipf(1.3, 700_000) % 20_000]
    cuts = [0, *np.unique(rng.integers(1, len(words), 9_000)), len(words)]
    documents = [words[low:high] for low, high in pairwise(cuts)]
    return documents, {n: oracle.ngrams(documents, n) for n in range(1, 6)}


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_counts_hold_across_row_groups_and_threads(large, threads, ngram_table, monkeypatch):
    documents, expected = large
    monkeypatch.setattr(positions, "SLICE_BYTES", 1_000_000)
    monkeypatch.setattr(counts, "SLID_ROWS", 50_000)
    monkeypatch.setattr(runs, "STRETCH_ROWS", 50_000)
    for order in (5, 2):  # one is sorted whole, and the other tallied first
        with Corpus.from_texts(
            map(" ".join, documents), path=f"{order}.duckdb", order=order, threads=threads
        ) as corpus:
            groups = corpus.sql("SELECT count(DISTINCT row_group_id) FROM pragma_storage_info('_luna.positions')")
            assert groups.fetchall()[0][0] >= 5
            for n in range(1, order + 1):
                assert ngram_table(corpus, n) == expected[n]
                stored = f"SELECT COLUMNS('^w') FROM _luna.counts_{n}"
                assert corpus.sql(stored).to_arrow_table() == corpus.sql(f"{stored} ORDER BY ALL").to_arrow_table()


@pytest.mark.parametrize("types", [1, 255, 256, 70_000, 2**22, 2**31 - 1])
@pytest.mark.parametrize("order", [1, 3, 10])
def test_packed_keys_keep_ids_and_their_order(types, order):
    rng, keys = random.Random(types), Keys(order, types)
    rows = [tuple(rng.choice([0, 1, types, rng.randint(0, types)]) for _ in range(order)) for _ in range(200)]
    columns = ", ".join(f"w{n}" for n in range(1, order + 1))
    values = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
    packed = f"SELECT {keys.packed()} FROM (VALUES {values}) AS ids({columns})"
    unpacked = duckdb.connect().execute(f"SELECT {keys.unpacked(order)} FROM ({packed}) ORDER BY {keys.columns()}")
    assert unpacked.fetchall() == sorted(rows)


def test_a_corpus_with_no_tokens_still_answers():
    corpus = Corpus.from_texts(["\u00ad"])
    assert corpus.count("a").fetchall() == [("a", 0, None)]
    assert corpus.next("").fetchall() == [(None, 1, 1.0)]
    assert corpus.sample().fetchall() == [("", "end", None)]
