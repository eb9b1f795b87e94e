"""Published and independently computed figures on 1,727 TinyStories."""

from functools import cache

import pytest

from luna_db import Corpus


@pytest.fixture(scope="module")
def tiny(corpora):
    return cache(lambda unit: Corpus.build(None, corpora / "tinystories.txt", unit=unit))


@pytest.mark.parametrize(
    ("context", "token", "count", "total", "textbook"),
    [
        ("O", "n", 2_688, 2_931, 0.913),
        ("n", "d", 18_593, 64_286, 0.288),
        (" ", "t", 40_620, 272_568, 0.149),
        ("t", "h", 27_753, 89_166, 0.312),
        ("h", "e", 40_472, 67_232, 0.600),
        ("e", " ", 49_308, 129_950, 0.378),
        ("L", "u", 388, 2_768, 0.149),
    ],
)
def test_byte_bigram_probabilities(tiny, context, token, count, total, textbook):
    assert (token, count, count / total) in tiny("byte").next(context, top=0).fetchall()
    assert count / total == pytest.approx(textbook, abs=0.01)


@pytest.mark.parametrize("start", ["Ond", "Lind", "qund", "ze"])
def test_greedy_byte_bigrams_loop_on_the(tiny, start):
    [(text, stop, cycle)] = tiny("byte").sample(prompt=start[0], order=2, greedy=True, length=40).fetchall()
    assert (text, stop) == ((start + " the" * 10)[:41], "length")
    assert len(cycle) == 4
    assert cycle in "the the "


@pytest.mark.parametrize(
    ("unit", "tokens", "distinct", "singletons"),
    [
        ("word", 334_609, [5_100, 56_050, 145_979, 268_459], 247_191),
        ("whitespace", 279_610, [11_419, 80_626, 168_520, 246_245], 235_712),
        ("char", 1_397_001, [73, 1_044, 6_735, 72_964], 24_277),
        ("byte", 1_397_603, [75, 1_045, 6_727, 72_923], 24_152),
    ],
)
def test_sizes(tiny, unit, tokens, distinct, singletons):
    corpus = tiny(unit)
    assert corpus.info().fetchall()[0][:3] == (1_727, tokens, distinct[0])
    assert [len(corpus.sql(f"FROM ngrams_{n}")) for n in (1, 2, 3, 5)] == distinct
    assert len(corpus.sql("FROM ngrams_5 WHERE count = 1")) == singletons


@pytest.mark.parametrize(
    ("unit", "counts", "upon", "once"),
    [("word", [21, 1_621, 1_028], 1_028, 1_087), ("whitespace", [17, 1_303, 83], 1_027, 1_074)],
)
def test_luna_lily_and_once(tiny, unit, counts, upon, once):
    assert [row[1] for row in tiny(unit).count(["Luna", "Lily", "Once upon a time"]).fetchall()] == counts
    assert tiny(unit).next("Once", top=1).fetchall() == [("upon", upon, upon / once)]
