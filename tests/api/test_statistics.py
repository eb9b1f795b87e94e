"""Corpus statistics, against arithmetic, naive Python, scikit-learn and NLTK."""

import math
from collections import Counter

import duckdb
import numpy as np
import oracle
import pyarrow as pa
import pytest
from pytest import approx

from luna_db import Corpus, LunaError

MOONS = ["moon moon cat", "moon dog", "moon cat owl"]


@pytest.fixture(scope="module")
def tales(story_texts):
    texts = story_texts[:15]
    with Corpus.from_texts(texts, order=2) as corpus:
        yield corpus, texts, oracle.token_lists(texts, "word")


def marginals(pairs):
    firsts, seconds = Counter(), Counter()
    for (first, second), count in pairs.items():
        firsts[first] += count
        seconds[second] += count
    return firsts, seconds


def log_likelihood(cell, row, column, total):
    table = np.array([[cell, row - cell], [column - cell, total - row - column + cell]], float)
    expected = np.outer(table.sum(1), table.sum(0)) / total
    return 2 * sum(o * math.log(o / e) for o, e in zip(table.flat, expected.flat, strict=True) if o)


def test_the_five_measures_give_the_worked_example():
    texts = ["a b"] * 8 + ["a x"] * 8 + ["y b"] * 24 + ["y x"] * 984
    [row] = Corpus.from_texts(texts).collocations("a", top=1).fetchall()
    assert row == ("a", "b", 8, 4, *(approx(value, abs=1e-6) for value in (0.571429, 35.783682, 2.651650, 12.415037)))


@pytest.mark.parametrize("min_count", [1, 2])
def test_marginals_are_taken_before_any_filter(min_count):
    rows = Corpus.from_texts(["red fox", "red fox", "old owl"]).collocations(min_count=min_count).fetchall()
    assert rows[0][:5] == ("red", "fox", 2, approx(math.log2(1.5)), approx(1))
    assert len(rows) == 3 - min_count


def test_the_only_pair_tells_nothing():
    rows = Corpus.from_texts(["ha ha ha"]).collocations().fetchall()
    assert rows == [("ha", "ha", 2, 0, 1, 0, 0, approx(14 + math.log2(4 / 6)))]


def test_huge_counts_do_not_overflow():
    Corpus.from_texts(["a b", "a x", "y b", "y x"], order=2, path="c.duckdb").close()
    duckdb.connect("c.duckdb").execute(
        "UPDATE _luna.counts_2 SET count = CASE (w1, w2) WHEN (1, 2) THEN 3 WHEN (1, 3) THEN 1 WHEN (4, 2) THEN 2 "
        "WHEN (4, 3) THEN 14 ELSE [4, 5, 15, 16][w1 + w2] END * 1e9;"
        "UPDATE _luna.edges SET count = [4, 5, 15, 16][w1 + w2] * 1e9;"
        "UPDATE _luna.types SET count = [4, 5, 15, 16][id] * 1e9"
    ).close()
    corpus = Corpus.open("c.duckdb")
    [row] = corpus.collocations("a", top=1).fetchall()
    assert row[:4] == ("a", "b", 3 * 10**9, approx(1.584963))
    assert row[5] == approx(log_likelihood(3e9, 4e9, 5e9, 2e10))


@pytest.mark.parametrize("window", [1, 4])
def test_pair_measures_are_nltks(tales, window):
    nltk = pytest.importorskip("nltk.metrics").BigramAssocMeasures
    corpus, _, documents = tales
    pairs = oracle.pairs(documents, window)
    (firsts, seconds), own = marginals(pairs), Counter(token for tokens in documents for token in tokens)
    rows = corpus.collocations(window=window, min_count=1, top=0).fetchall()
    assert {row[:2]: row[2] for row in rows} == pairs
    for first, second, count, pmi, _, likelihood, t_score, log_dice in rows:
        table = (count, (firsts[first], seconds[second]), pairs.total())
        theirs = (
            nltk.pmi(*table),
            nltk.likelihood_ratio(*table),
            nltk.student_t(*table),
            14 + math.log2(nltk.dice(count, (own[first], own[second]), None)),
        )
        assert np.allclose((pmi, likelihood, t_score, log_dice), theirs, atol=1e-8)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("window", [1, 2, 7])
@pytest.mark.parametrize("unit", ["word", "char"])
def test_a_words_partners_are_the_naive_ones(order, window, unit):
    texts = oracle.random_documents(window + order)
    pairs = oracle.pairs(oracle.token_lists(texts, unit), window)
    firsts, seconds = marginals(pairs)
    rows = Corpus.from_texts(texts, unit=unit, order=order).collocations("a", window=window, min_count=1, top=0)
    assert {row[:2]: row[2:4] for row in rows.fetchall()} == {
        (one, other): (count, approx(math.log2(count * pairs.total() / firsts[one] / seconds[other])))
        for (one, other), count in pairs.items()
        if "a" in (one, other)
    }


@pytest.mark.parametrize("window", [1, 3])
def test_the_pairs_of_a_selection_are_those_of_a_corpus_of_it(tales, window):
    corpus, texts, _ = tales
    chosen = corpus.collocations(window=window, where="doc_id % 2 = 1", top=0)
    assert chosen.fetchall() == Corpus.from_texts(texts[::2]).collocations(window=window, top=0).fetchall()


def test_pairs_are_sorted_by_the_measure_asked_for_and_avoidance_goes_last(tales):
    corpus = tales[0]
    for place, sort in enumerate(["count", "pmi", "npmi", "log_likelihood", "t_score", "log_dice"], 2):
        rows = corpus.collocations(sort=sort, top=0).fetchall()
        values = [math.copysign(row[place], row[3]) if sort == "log_likelihood" else row[place] for row in rows]
        assert values == sorted(values, reverse=True)
        assert min(row[2] for row in rows) == 2
    everything = corpus.collocations("the", top=0).fetchall()
    kept = [row for row in everything if all(token[0].isalnum() and token.lower() != "in" for token in row[:2])]
    assert corpus.collocations("the", top=0, no_punctuation=True, stop_words=["the", "IN"]).fetchall() == kept


def test_keyness_gives_the_worked_example_against_the_rest_or_another_file():
    target, rest = "w " * 30 + "x " * 970, "w " * 10 + "x " * 1989 + "z"
    Corpus.from_texts([rest], path="rest.duckdb").close()
    both = Corpus.build(None, pa.table({"text": [target, rest], "side": [1, None]}))
    for answer in (
        both.keywords(where="side = 1"),
        both.keywords(where="side = 1", reference="rest.duckdb"),
        Corpus.from_texts([target]).keywords(reference=Corpus.from_texts([rest])),
    ):
        assert answer.fetchall() == [
            ("w", 30, 10, approx(29.462729), approx(2.584963)),
            ("z", 0, 1, approx(-log_likelihood(0, 1000, 1, 3000)), -1),
            ("x", 970, 1989, approx(-log_likelihood(970, 1000, 2959, 3000)), approx(math.log2(970 * 2 / 1989))),
        ]


def test_keywords_are_the_naive_ones(tales):
    corpus, _, documents = tales
    here, there = (Counter(token for tokens in part for token in tokens) for part in (documents[:4], documents[4:]))
    rows = corpus.keywords(where="doc_id <= 4", top=0).fetchall()
    assert {row[0]: (*row[1:3], abs(row[3])) for row in rows} == {
        token: (
            here[token],
            there[token],
            approx(log_likelihood(here[token], here.total(), count, (here + there).total()), abs=1e-8),
        )
        for token, count in (here + there).items()
    }
    assert [row[3] for row in rows] == sorted((row[3] for row in rows), reverse=True)


def test_a_reference_must_be_built_alike(stories):
    with pytest.raises(LunaError, match="--unit word --lowercase, and this corpus with --unit word"):
        stories.keywords(reference=Corpus.from_texts(["a"], lowercase=True))


def test_tfidf_gives_the_worked_examples():
    corpus = Corpus.from_texts(MOONS)
    assert corpus.tfidf(doc=1).fetchall() == [(1, "cat", 1, approx(math.log(1.5))), (1, "moon", 2, 0)]
    assert [row[3] for row in corpus.tfidf(doc=1, variant="sklearn").fetchall()] == approx(
        [0.840802, 0.541343], abs=1e-6
    )
    assert corpus.tfidf(doc=1, variant="sklearn", stop_words=["MOON"]).fetchall() == [(1, "cat", 1, approx(0.541343))]
    assert [row[:2] for row in corpus.tfidf(doc=[3, 2], top=1).fetchall()] == [(2, "dog"), (3, "owl")]


@pytest.mark.parametrize("unit", oracle.UNITS)
def test_tfidf_and_search_are_scikit_learns(story_texts, unit):
    features = pytest.importorskip("sklearn.feature_extraction.text")
    from sklearn.metrics.pairwise import cosine_similarity

    texts = [line for story in story_texts for line in story.split(". ")] + ["\u00ad"]
    corpus, query = Corpus.from_texts(texts, unit=unit, order=1), "the moon, the Moon and zzz"
    counter = features.CountVectorizer(analyzer=lambda text: oracle.tokenize(text, unit))
    counts = counter.fit_transform(texts)
    theirs = features.TfidfTransformer().fit(counts)
    ours = np.zeros(counts.shape)
    for doc_id, token, _, value in corpus.tfidf(variant="sklearn", top=0).fetchall():
        ours[doc_id - 1, counter.vocabulary_[token]] = value
    assert np.allclose(ours, theirs.transform(counts).toarray(), atol=1e-12)
    terms = corpus.sql("SELECT sum(count), count(*) FROM document_terms").fetchall()
    assert terms == [(counts.sum(), counts.nnz)]

    plain = np.log(len(texts) / (counts > 0).toarray().sum(0))
    for options, weights in [({"weighting": "count"}, 1), ({}, plain), ({"variant": "sklearn"}, theirs.idf_)]:
        cosines = cosine_similarity(counts.toarray() * weights, counter.transform([query]).toarray() * weights)[:, 0]
        rows = corpus.search(query, top=0, **options).fetchall()
        assert {row[0]: row[1:] for row in rows} == {
            number + 1: (approx(cosine), texts[number]) for number, cosine in enumerate(cosines) if cosine
        }
        assert rows == sorted(rows, key=lambda row: (-row[1], row[0]))
    assert corpus.search(query, top=2, where="doc_id > 9", **options).fetchall() == [r for r in rows if r[0] > 9][:2]


@pytest.mark.parametrize("order", [1, 2])
def test_similarity_is_the_cosine_of_dense_positive_pmi_vectors(tales, order):
    _, texts, documents = tales
    pairs = oracle.pairs(documents, 1)
    place = {token: number for number, token in enumerate(sorted({token for pair in pairs for token in pair}))}
    table = np.zeros((len(place), len(place)))
    for (first, second), count in pairs.items():
        table[place[first], place[second]] = count
    ppmi = np.log2(np.maximum(table * table.sum() / np.maximum(np.outer(table.sum(1), table.sum(0)), 1), 1))
    vectors = np.hstack([ppmi, ppmi.T])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = dict(zip(place, vectors @ vectors[place["Lily"]], strict=True))
    corpus = Corpus.from_texts(texts, order=order)
    for _ in range(3):  # the later answers come from a kept table
        rows = corpus.similar("Lily", top=0).fetchall()
        assert dict(rows) == approx({token: cosine for token, cosine in cosines.items() if cosine and token != "Lily"})
        assert rows == sorted(rows, key=lambda row: (-row[1], row[0]))


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["similar", "luna"], '"luna" never occurs. Try Luna'),
        (["similar", "Once upon"], "is 2 tokens"),
        (["collocations", "zzz"], '"zzz" never occurs'),
        (["collocations", ""], "is 0 tokens"),
        (["collocations", "--min-count", 10**6], "Lower --min-count"),
        (["keywords", "--where", "true"], "nothing is left to compare with"),
        (["search", "zzz"], "no document holds"),
        (["search", "."], "in every document"),
        (["find", "zzz *"], "was not found"),
        (["find", ""], "was not found"),
        (["top", "--pattern", "zzz*"], "no n-gram fits"),
        (["tfidf", "--doc", 999], "doc_id"),
        *(
            ([*command, "--where", "false -- none"], "no document meets --where")
            for command in (["count", "a"], ["top"], ["find", "a"], ["keywords"], ["tfidf"], ["search", "Lily"])
        ),
    ],
    ids=str,
)
def test_an_empty_answer_comes_with_a_hint(luna, stories_file, arguments, hint):
    result = luna(arguments[0], stories_file, *arguments[1:], "--format", "json")
    assert result.rows == []
    assert result.err.startswith("hint: ") and hint in result.err


@pytest.mark.parametrize("word", ["');--", "$$", "{0}", "#", "a\0b", '"', "\\", "$1?", "',"])
def test_users_text_is_never_sql(word):
    corpus = Corpus.from_texts([f"x {word} y", f"x {word} y", "x z y"], unit="whitespace")
    assert corpus.count([word], ignore_case=True).fetchall()[0][1] == 2
    assert corpus.top(pattern=f"{word} *").fetchall()[0][:2] == (f"{word} y", 2)
    assert [row[0] for row in corpus.top(stop_words=[word]).fetchall()] == ["x", "y", "z"]
    assert corpus.find(word).fetchall()[0] == (1, "x ", word, " y")
    assert len(corpus.collocations(word)) == len(corpus.search(word)) == 2
    assert corpus.similar(word).fetchall() == [("z", 1)]
