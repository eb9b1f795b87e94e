"""Figures that KenLM gives on real corpora."""

import pytest

from luna_db import Corpus


@pytest.fixture(scope="module")
def tiny_stories(corpora):
    stories = [story.strip() for story in (corpora / "tinystories.txt").read_text().split("<|endoftext|>")]
    stories = list(filter(None, stories))
    return stories[:1500], stories[1500:]


@pytest.mark.parametrize(("order", "perplexity"), [(2, 122.3853), (3, 93.6562), (5, 89.2592)])
def test_tinystories_perplexity_here_and_from_our_arpa(tiny_stories, order, perplexity):
    trained, tested = tiny_stories
    corpus = Corpus.from_texts(trained, unit="whitespace")
    expected = pytest.approx(perplexity, rel=1e-4)
    assert corpus.evaluate(texts=tested, order=order).fetchall()[0][2:5] == (37_389, 1_095, expected)
    corpus.export("m.arpa", order=order)
    model = pytest.importorskip("kenlm").Model("m.arpa")
    assert 10 ** (-sum(model.score(" ".join(story.split())) for story in tested) / 37_389) == expected


@pytest.mark.parametrize(("min_count", "perplexity"), [(1, 510.1923), (2, 546.9366)])
def test_novels_perplexity(corpora, min_count, perplexity):
    corpus = Corpus.build(None, corpora / "novels-train.txt.xz", unit="whitespace", min_count=min_count)
    found = corpus.evaluate(corpora / "novels-heldout.txt.xz").fetchall()
    assert found[0][2:5] == (3_684_712, 109_284, pytest.approx(perplexity, rel=1e-6))


def test_korean_sentence_pairs(corpora):
    expected = {
        "나는 버스를 탔다": -15.81,
        "나는 버스를 태운다": -20.98,
        "선생님이 교실로 부리나케 달려갔다": -30.69,
        "선생님이 교실로 부리나케 잘려갔다": -32.26,
        "나는 메론을 먹는다": -17.24,
        "나는 메롱을 먹는다": -15.89,
    }
    corpus = Corpus.build(None, corpora / "nsmc-ratings.txt.xz", unit="char", order=3)
    assert {row[0]: round(row[1], 2) for row in corpus.score(expected).fetchall()} == expected


def test_the_default_model_prefers_true_word_order(tiny_stories):
    trained, tested = tiny_stories
    corpus = Corpus.from_texts(trained)
    lists = corpus.sql("SELECT tokenize(unnest(?))", [tested]).fetchall()
    passages = [tokens[start : start + 8] for (tokens,) in lists for start in range(len(tokens) - 7)]
    swapped = [[*tokens[:3], tokens[4], tokens[3], *tokens[5:]] for tokens in passages]
    true, false = ([row[1] for row in corpus.score(map(" ".join, side)).fetchall()] for side in (passages, swapped))
    assert sum(one > other for one, other in zip(true, false, strict=True)) >= 0.97 * len(passages) > 40_000
