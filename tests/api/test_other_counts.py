"""Counting in any letter case, or by an attribute, equals counting a corpus that was written that way."""

import math
import random
from collections import Counter

import oracle
import pyarrow as pa
import pytest

from luna_db import Corpus, LunaError

SOME = "doc_id % 2 = 0"
QUESTIONS = [
    ("top", (), {"top": 0}),
    ("top", (), {"order": 2, "top": 9, "no_punctuation": True}),
    ("top", (), {"order": 4, "top": 0, "where": SOME, "stop_words": ["b"]}),
    ("keywords", (), {"where": SOME, "top": 0}),
    ("keywords", (), {"where": SOME, "top": 0, "order": 3, "no_punctuation": True}),
    ("near", ("b",), {"top": 0, "where": SOME}),
]
BY_CASE = [
    ("collocations", (), {"top": 0}),
    ("collocations", ("aA",), {"top": 0, "min_count": 1}),
    ("collocations", ("É",), {"top": 0, "window": 3, "where": SOME, "stop_words": ["é", "b"]}),
    ("tfidf", (), {"top": 2}),
    ("tfidf", (), {"top": 0, "variant": "sklearn", "where": SOME, "no_punctuation": True}),
    ("search", ("AA aa É zzz",), {"top": 0}),
    ("search", ("b É",), {"top": 5, "weighting": "count", "where": SOME}),
    ("similar", ("AA",), {"top": 0}),
    ("dispersion", (["AA", "b|É"],), {}),
]


def texts(seed):
    draw = random.Random(seed)
    return [
        " ".join(draw.choices(["aa", "Aa", "AA", "b", "é", "É", "Cd", "e", "."], k=draw.randint(1, 12)))
        for _ in range(30)
    ]


def alike(one, other):
    def rows(answer):
        lower = [
            tuple(value.lower() if isinstance(value, str) else value for value in row) for row in answer.fetchall()
        ]
        return sorted(tuple(round(value, 8) if isinstance(value, float) else value for value in row) for row in lower)

    return one.types == other.types and rows(one) == rows(other) != []


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("method", "values", "options"), QUESTIONS + BY_CASE)
def test_ignoring_case_is_counting_in_lower_case(seed, method, values, options):
    cased, lower = (Corpus.from_texts(texts(seed), order=1 + seed, lowercase=flag) for flag in (False, True))
    assert alike(
        getattr(cased, method)(*values, ignore_case=True, **options), getattr(lower, method)(*values, **options)
    )


@pytest.mark.parametrize(("method", "values", "options"), QUESTIONS)
def test_an_attribute_is_counted_as_words_are(method, values, options):
    lists = [text.split() for text in texts(3)]
    words = [[token if token == "b" else f"w{len(tokens)}" for token in tokens] for tokens in lists]
    tagged = Corpus.build(None, pa.table({"words": words, "lemma": lists}), tokens="words", attribute="lemma", order=2)
    plain = Corpus.from_texts(texts(3), order=2)
    for more in ({}, {"ignore_case": True}):
        assert alike(
            *(
                getattr(one, method)(*values, **options, **more, attribute=name)
                for one, name in [(tagged, "lemma"), (plain, None)]
            )
        )
    with pytest.raises(LunaError, match="This file has word, lemma"):
        getattr(tagged, method)(*values, attribute="pos", **options)


@pytest.mark.parametrize("order", [2, 3])
def test_keywords_compares_ngrams_with_the_rest_or_a_reference(order):
    here, there = texts(0)[:8], texts(1)
    ours, theirs = (
        Counter({" ".join(gram): n for gram, n in oracle.ngrams(list(map(str.split, side)), order).items()})
        for side in (here, there)
    )
    within = Corpus.from_texts(here + there, order=2).keywords(where="doc_id <= 8", order=order, top=0).fetchall()
    assert (
        within
        == Corpus.from_texts(here).keywords(reference=Corpus.from_texts(there, order=2), order=order, top=0).fetchall()
    )
    assert {row[0]: row[1:3] for row in within} == {gram: (ours[gram], theirs[gram]) for gram in ours + theirs}
    for gram, count, other, _, ratio in within:
        if count and other:
            assert ratio == pytest.approx(math.log2(count / ours.total() / (other / theirs.total()))), gram


@pytest.mark.parametrize("unit", ["char", "byte"])
def test_ngrams_of_letters_are_merged_too(unit):
    here, there = ["AbCd é abcd."], ["ABCD aé"]
    cased, lower = (
        Corpus.from_texts(here, unit=unit, lowercase=flag).keywords(
            reference=Corpus.from_texts(there, unit=unit, lowercase=flag),
            order=4,
            top=0,
            ignore_case=not flag,
            no_punctuation=True,
        )
        for flag in (False, True)
    )
    assert cased.fetchall() == lower.fetchall() and ("abcd", 2, 1) in [row[:3] for row in cased.fetchall()]


def test_a_keyword_that_one_side_lacks_leans_to_the_other():
    corpus = Corpus.from_texts(["a a", "b " + "c " * 99])
    ratios = {row[0]: row[4] for row in corpus.keywords(where="doc_id = 1").fetchall()}
    assert ratios == pytest.approx({"a": math.log2(1 / (0.5 / 100)), "b": -1, "c": math.log2(0.25 / 0.99)})
    assert {row[0]: -row[4] for row in corpus.keywords(where="doc_id = 2").fetchall()} == pytest.approx(ratios)


def test_log_dice_does_not_fall_as_the_window_grows():
    corpus = Corpus.from_texts([f"p{n} q{n} r{n} s{n} strong tea t{n} u{n} v{n} w{n}" for n in range(5)] + ["tea"] * 5)
    for window in (1, 4):
        assert corpus.collocations(window=window).project("log_dice").fetchall() == [
            (pytest.approx(14 + math.log2(10 / 15)),)
        ]
