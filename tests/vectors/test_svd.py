import random
from collections import Counter

import made_up
import numpy as np
import pytest
import vector_oracle as oracle

from luna_db import Corpus, LunaError


def topical(seed, types, documents):
    """Each document draws from one of eight overlapping stretches of the vocabulary."""
    draw = random.Random(seed)
    starts = draw.choices(range(0, types, types // 8), k=documents)
    return [
        [f"w{(start + draw.randrange(types // 6)) % types}" for _ in range(draw.randint(1, 40))] for start in starts
    ]


def test_the_stories_give_the_cosines_of_a_dense_svd(story_texts):
    corpus = Corpus.from_texts(story_texts, order=1)
    corpus.train("svd")
    documents = [corpus.vocabulary.tokenize(text) for text in story_texts]
    seen = Counter(token for tokens in documents for token in tokens)
    words = sorted(token for token, times in seen.items() if times >= 5 and any(map(str.isalnum, token)))
    found, expected = oracle.stored(corpus, "svd"), oracle.factored(oracle.pair_counts(documents, words, 7), words, 100)
    assert sorted(found) == words and {len(vector) for vector in found.values()} == {100}
    assert oracle.cosines(found, words) == pytest.approx(oracle.cosines(expected, words), abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_any_window_width_and_room_gives_those_cosines(seed, with_room):
    draw = random.Random(seed)
    documents = topical(seed, draw.choice([24, 80]), draw.choice([30, 150]))
    window, width, least = draw.choice([1, 2, 7, 60]), draw.choice([3, 10, 100]), draw.choice([1, 4])
    corpus = Corpus.from_texts(map(" ".join, documents), order=1)
    with_room(seed % 2 * 300_000)
    corpus.train("svd", context=window, width=width, min_count=least, seed=seed)
    words = sorted(word for word, times in Counter(sum(documents, [])).items() if times >= least)  # noqa: RUF017
    found = oracle.stored(corpus, "svd")
    expected = oracle.factored(oracle.pair_counts(documents, words, window), words, width)
    assert oracle.cosines(found, words) == pytest.approx(oracle.cosines(expected, words), abs=1e-3)


def test_a_vocabulary_too_large_to_be_exact_comes_close():
    documents = topical(0, 1600, 1500)
    corpus = Corpus.from_texts(map(" ".join, documents), order=1)
    corpus.train("svd", width=8, min_count=1)
    words = sorted(found := oracle.stored(corpus, "svd"))
    expected = oracle.factored(oracle.pair_counts(documents, words, 7), words, 8)
    assert np.abs(oracle.cosines(found, words) - oracle.cosines(expected, words)).max() < 1e-3


def test_the_pairs_are_those_of_collocations():
    corpus = Corpus.from_texts(map(" ".join, topical(1, 24, 40)))
    corpus.train("svd", context=3, width=6)
    words = sorted(found := oracle.stored(corpus, "svd"))
    counts = np.zeros((len(words), len(words)))
    # A pair at distance d is in every window from d on, so these weights add up to 1/d.
    for window, weight in [(1, 1 - 1 / 2), (2, 1 / 2 - 1 / 3), (3, 1 / 3)]:
        for first, second, count, *_ in corpus.collocations(window=window, min_count=1, top=0).fetchall():
            counts[words.index(first), words.index(second)] += weight * count
    expected = oracle.factored(counts + counts.T, words, 6)
    assert oracle.cosines(found, words) == pytest.approx(oracle.cosines(expected, words), abs=1e-3)


def test_words_in_the_same_company_are_nearer_than_that_company():
    corpus = Corpus.from_texts(made_up.alike())
    corpus.train("svd")
    for word, group in [("cat", made_up.ALIKE[0][0]), ("skids", made_up.ALIKE[1][1])]:
        assert {word, *(token for token, _ in corpus.similar(word, model="svd", top=7).fetchall())} == {*group.split()}


def test_thinning_follows_the_seed_and_spares_the_meaning():
    corpus = Corpus.from_texts((text for _, text in made_up.senses(0, 4000)), order=1)
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        corpus.train("svd", name=name, seed=seed, width=4)
    a, b, c = (corpus.similar("boat", model=name, top=11).fetchall() for name in "abc")
    assert a == b != c
    assert {"boat", *dict(a)} == {"boat", *dict(c)} == set(made_up.SENSES["river"].split())


@pytest.mark.parametrize("unit", ["char", "byte"])
def test_characters_all_get_vectors(unit):
    corpus = Corpus.from_texts(["a b, a c.", "b, c a."] * 3, unit=unit)
    corpus.train("svd")
    assert set(oracle.stored(corpus, "svd")) == set("abc ,.")


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a", "b"] * 10, {}, "no two words occur together"),
        (["a a . ."] * 10, {}, "needs 2 or more words"),
        (["a b c"] * 10, {"min_count": 11}, "lower --min-count"),
        (["a b c"] * 10, {"epochs": 2}, "--epochs is for nnlm.*word2vec.*not for svd"),
        (["a b c"] * 10, {"cbow": True}, "--cbow is for word2vec, and not for svd"),
        (["a b c"] * 10, {"label": "source"}, "--label is for dan"),
        (["a b c"] * 10, {"device": "cuda"}, "--device is for"),
        (["a b c"] * 10, {"context": 101}, "from 1 to 100"),
    ],
)
def test_what_cannot_be_factored_is_an_error(texts, options, message):
    with pytest.raises(LunaError, match=message):
        Corpus.from_texts(texts).train("svd", **options)


def test_vectors_that_would_pass_the_memory_are_refused(story_texts, with_room):
    corpus = Corpus.from_texts(story_texts, order=1)
    with_room(100_000)
    with pytest.raises(LunaError, match="would pass --memory"):
        corpus.train("svd")
