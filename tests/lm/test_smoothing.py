"""The models equal their definitions, on the small-job and the large-job path alike."""

import math
import random
from collections import Counter

import numpy as np
import oracle
import pytest
from model_oracle import SMOOTHERS, Model

from luna_db import Corpus
from luna_db.api import modelling
from luna_db.lm.ngram import model as ngram
from luna_db.lm.ngram import search
from luna_db.store.loading import LoadWhenCheaper

A = ["Luna sees Lily", "Luna sees stars"]


def zipf_texts(seed, number):
    rng = random.Random(seed)
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    weights = [1 / rank**1.7 for rank in range(1, len(letters) + 1)]
    return ["".join(rng.choices(letters, weights, k=rng.randint(1, 12))) for _ in range(number)]


CORPORA = {"tiny": ["a"], "repetitive": ["abababab"] * 5, "small": zipf_texts(0, 8), "varied": zipf_texts(1, 150)}


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("name", CORPORA)
def test_small_and_large_jobs_agree_with_the_definition(name, smoothing, monkeypatch):
    corpus = Corpus.from_texts(CORPORA[name], unit="char", order=4)
    texts = [*zipf_texts(2, 12), "", "?", "a?b", " a", *CORPORA[name][:3], ""]
    monkeypatch.setattr(ngram, "SLICE_BYTES", 100)
    monkeypatch.setattr(search, "LANES", 16)
    for order, as_document in [(1, True), (2, False), (3, True), (4, False), (4, True)]:
        model = Model(oracle.token_lists(CORPORA[name], "char"), order, smoothing, k=0.5)
        expected = [model.log10(list(text), as_document) for text in texts]
        for whole, few in [(False, 10**6), (False, 0), (True, 10**6), (True, 0)]:
            monkeypatch.setattr(
                LoadWhenCheaper, "should_load", lambda rental, *_, whole=whole: whole or rental.rows_per_query < 10_000
            )
            monkeypatch.setattr(modelling, "FEW_CHARACTERS", few)
            rows = corpus.score(texts, order=order, smoothing=smoothing, k=0.5, as_document=as_document).fetchall()
            assert [row[1] for row in rows] == pytest.approx(expected, rel=1e-12, abs=1e-12)
            assert [(row[0], *row[2:4]) for row in rows] == [
                (text, len(text) + as_document, sum(letter not in model.types for letter in text)) for text in texts
            ]


@pytest.mark.parametrize("smoothing", SMOOTHERS)
def test_a_score_does_not_change_once_the_model_has_made_its_shortcuts(smoothing):
    corpus, texts = Corpus.from_texts(CORPORA["varied"], unit="char", order=4), zipf_texts(4, 400)
    documents = oracle.token_lists(CORPORA["varied"], "char")
    for k in (0.5, 2):
        first, *later = (corpus.score(texts, smoothing=smoothing, k=k).fetchall() for _ in range(4))
        assert all(value for level in corpus._opened.counts.levels(4)[1:] for *_, value in level._shortcuts.values())
        assert later == [first] * 3
        model = Model(documents, 4, smoothing, k=k)
        assert [row[1] for row in first] == pytest.approx([model.log10(list(text), False) for text in texts])


@pytest.mark.parametrize("seed", range(20))
def test_a_search_with_or_without_buckets_equals_a_dictionary(seed, monkeypatch):
    monkeypatch.setattr(search, "LANES", 7)
    rng = random.Random(seed)
    known = [-2, *range(rng.choice([1, 5, 300]))]
    rows = [sorted(rng.sample(known, rng.choice([1, 0, rng.randint(0, len(known))]))) for _ in range(30)] + [[0], []]
    cells = {pair: cell for cell, pair in enumerate((row, token) for row, ids in enumerate(rows) for token in ids)}
    ids = np.array([token for _, token in cells], np.int32)
    starts = search.running_totals(np.array(list(map(len, rows)), np.int32))
    filled = [row for row, tokens in enumerate(rows) if tokens]
    asked = [*cells, *((rng.choice(filled), rng.randint(-1, len(known) + 5)) for _ in range(300))]
    expected, columns = [cells.get(pair, search.MISSING) for pair in asked], np.array(asked, np.int32).T
    assert search.find(ids, starts, *columns).tolist() == expected
    assert search.Buckets.of(ids, starts).find(ids, *columns).tolist() == expected


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("smoothing", SMOOTHERS[1:])
@pytest.mark.parametrize("name", CORPORA)
def test_a_row_equals_the_definition_and_sums_to_one(name, smoothing, loaded, monkeypatch):
    monkeypatch.setattr(LoadWhenCheaper, "should_load", lambda *_: loaded)
    corpus = Corpus.from_texts(CORPORA[name], unit="char", order=4)
    documents = oracle.token_lists(CORPORA[name], "char")
    rng = random.Random(name)
    for context in ["", "?", "a?", "?a", "aab", *(text[:4] for text in zipf_texts(3, 8))]:
        order, at_start = rng.choice([None, 1, 2, 3, 4]), rng.random() < 0.3
        tokens = [None] * at_start + list(context)
        model = Model(documents, order or min(len(tokens) + 1, 4), smoothing)
        rows = corpus.next(context, top=0, order=order, smoothing=smoothing, at_start=at_start).fetchall()
        row = {token: probability for token, _, probability in rows}
        assert row == pytest.approx(
            {token: model.probability(token, tokens) for token in [*model.types, None, "⟨unknown⟩"]}
        )
        assert list(row.values()) == sorted(row.values(), reverse=True)
        if smoothing != "stupid-backoff":
            assert sum(row.values()) == pytest.approx(1, abs=1e-12)


def test_discounts_can_be_looked_up():
    corpus = Corpus.from_texts(CORPORA["varied"], unit="char", order=4)
    for order in (2, 4):
        expected = Model(oracle.token_lists(CORPORA["varied"], "char"), order, "kneser-ney").discounts
        rows = corpus.sql("FROM discounts(?)", [order]).fetchall()
        assert [list(row[1:4]) for row in rows] == [pytest.approx(taken[1:]) for taken in expected.values()]
        assert not rows[-1][4]
    assert Corpus.from_texts(A, order=1).sql("FROM discounts()").fetchall() == [(1, 0.5, 1, 1.5, True)]


def steps(corpus, text, **options):
    return [row[-1] for row in corpus.score(text, explain=True, **options).fetchall()]


def test_kneser_ney_by_hand():
    corpus = Corpus.from_texts(A, order=2)
    assert steps(corpus, "Luna sees Lily") == pytest.approx([1 / 6, 7 / 12, 1 / 3])
    assert corpus.score("Luna sees Lily").fetchall()[0][1:3] == (pytest.approx(-1.489356), 3)
    assert steps(corpus, "Luna sees Lily", as_document=True) == pytest.approx([7 / 12, 7 / 12, 1 / 3, 5 / 8])
    assert steps(corpus, "Luna sees comets", as_document=True) == pytest.approx([7 / 12, 7 / 12, 1 / 24, 1 / 4])
    assert [row[2:] for row in corpus.score(["Luna sees Lily", "Luna sees comets"], as_document=True).fetchall()] == [
        (4, 0, pytest.approx(1.93799, abs=1e-5)),
        (4, 1, pytest.approx(4.09835, abs=1e-5)),
    ]
    assert corpus.evaluate(texts=["Luna sees Lily", "stars"]).fetchall()[0][4] == pytest.approx(2.54362, abs=1e-5)
    assert corpus.next("sees", smoothing="kneser-ney").fetchall() == [
        (token, count, pytest.approx(1 / share))
        for token, count, share in [
            ("Lily", 1, 3),
            ("stars", 1, 3),
            (None, 0, 8),
            ("Luna", 0, 12),
            ("sees", 0, 12),
            ("⟨unknown⟩", 0, 24),
        ]
    ]


def test_an_unseen_context_passes_to_its_ending():
    corpus = Corpus.from_texts(A, order=3)
    assert steps(corpus, "stars sees Lily")[-1] == pytest.approx(1 / 3)
    assert steps(corpus, "Luna sees Lily")[-1] == pytest.approx(5 / 12)


def test_order_one_scores_and_samples():
    corpus = Corpus.from_texts(A, order=1)
    assert steps(corpus, "Luna", smoothing="none") == [2 / 8]
    sampled = " ".join(row[0] for row in corpus.sample(n=50, seed=0).fetchall())
    assert set(sampled.split()) == {"Luna", "sees", "Lily", "stars"}


def test_no_unigram_singletons():
    row = Corpus.from_texts(["abba", "baab"], unit="char", order=2).next("", order=2, smoothing="kneser-ney")
    assert [(token, probability) for token, _, probability in row.fetchall()] == [
        ("a", 5 / 16),
        ("b", 5 / 16),
        (None, 1 / 4),
        ("⟨unknown⟩", 1 / 8),
    ]


def test_explain_shows_what_matched_and_the_weight_of_what_did_not():
    rows = Corpus.from_texts(A, order=2).score("Luna stars comets", as_document=True, explain=True).fetchall()
    assert [row[1:7] for row in rows] == [
        (1, "Luna", "⟨start⟩ Luna", 2, 2, 1),
        (2, "stars", "stars", 1, 8, 1 / 2),
        (3, "comets", "comets", 0, 8, 1 / 2 * 1 / 2),
        (4, None, "⟨end⟩", 2, 8, 1),
    ]


def test_without_smoothing_the_zero_is_named(luna):
    with Corpus.from_texts(A, path="a.duckdb", order=2) as corpus:
        assert corpus.score("Luna sees comets", smoothing="none").fetchall()[0][1::3] == (-math.inf, math.inf)
        assert corpus.score("Luna sees comets", smoothing="none", explain=True).fetchall()[2][3:] == (
            "sees comets",
            0,
            2,
            1,
            0,
        )
    result = luna("score", "a.duckdb", "Luna sees comets", "--smoothing", "none", "--as-document", "--format", "json")
    assert result.rows == [("Luna sees comets", None, 4, 1, None)]
    assert '"sees comets" never occurs' in result.err


def test_stupid_backoff_has_no_perplexity():
    corpus = Corpus.from_texts(A, order=2)
    assert corpus.score("Luna Lily", smoothing="stupid-backoff").fetchall() == [
        ("Luna Lily", pytest.approx(math.log10(2 / 8 * 0.4 * 1 / 8)), 2, 0, None)
    ]
    assert corpus.evaluate(texts=A, smoothing="stupid-backoff").fetchall()[0][4:6] == (None, None)


def test_a_comparison_of_unknown_words_is_called_empty(luna, stories_file):
    assert "says nothing" in luna("score", stories_file, "the zorp", "the blick").err
    assert "1 unknown token" in luna("score", stories_file, "the zorp", "the cat").err
    assert luna("score", stories_file, "the dog", "the cat").err == ""


def shaped(row, temperature=1, top_k=None, top_p=1):
    weights = [(token, probability ** (1 / temperature)) for token, _, probability in row if token != "⟨unknown⟩"][
        :top_k
    ]
    total, kept = sum(weight for _, weight in weights), {}
    for token, weight in weights:
        if sum(kept.values()) < top_p * total:
            kept[token] = weight
    return {token: weight / sum(kept.values()) for token, weight in kept.items()}


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize(
    "shaping", [{}, {"temperature": 0.5}, {"top_k": 3}, {"temperature": 2, "top_k": 300, "top_p": 0.9}], ids=str
)
def test_smoothed_sampling_follows_next(stories, smoothing, shaping, monkeypatch):
    monkeypatch.setattr(ngram, "_DENSE_WIDTH", 0)
    sampled = stories.sample(prompt="in the", n=10_000, length=1, seed=4, smoothing=smoothing, **shaping).fetchall()
    drawn = Counter((*oracle.tokenize(text, "word"), None)[2] for text, _, _ in sampled)
    row = stories.next("in the", top=0, order=3, smoothing=smoothing).fetchall()
    assert oracle.chi_square_is_plausible(drawn, shaped(row, **shaping))


@pytest.mark.parametrize("smoothing", ["add-k", "witten-bell", "kneser-ney"])
def test_the_mixture_and_the_whole_distribution_give_the_same_text(stories, smoothing, monkeypatch):
    found = []
    for width in (0, 10**9):
        monkeypatch.setattr(ngram, "_DENSE_WIDTH", width)
        found.append(stories.sample(prompt="zorp", n=5, seed=9, smoothing=smoothing).fetchall())
    assert found[0] == found[1]
    assert "unknown" not in str(found[0])


def test_top_k_of_one_is_greedy(stories):
    for smoothing in ("none", "kneser-ney"):
        options = {"prompt": "Lily", "length": 20, "smoothing": smoothing}
        assert (
            stories.sample(top_k=1, **options).fetchall()[0][0]
            == stories.sample(greedy=True, **options).fetchall()[0][0]
        )


def test_top_p_keeps_the_fewest_tokens_that_reach_it():
    corpus = Corpus.from_texts(["a"] * 5 + ["b"] * 3 + ["c"] * 2)
    for top_p, expected in [(0.5, "a"), (0.51, "ab"), (0.8, "ab"), (0.81, "abc")]:
        assert {row[0] for row in corpus.sample(n=200, seed=0, top_p=top_p).fetchall()} == set(expected)
