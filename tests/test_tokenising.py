"""Small inputs that have broken other tools."""

import random

import oracle
import pytest

from luna_db import Corpus


@pytest.mark.parametrize(
    ("unit", "texts", "tokens", "counts"),
    [
        ("word", ["Luna's cat, Tom"], 4, {"Luna's": 1, "Luna": 0}),
        ("word", ["red fox", "blue jay"], 4, {"fox blue": 0}),
        ("word", ["ha ha ha"], 3, {"ha ha": 2}),
        ("whitespace", ["old <s> price </s> <unk>"], 5, {"<s>": 1, "</s> <unk>": 1}),
        ("char", ["a \x0bb"], 4, {" ": 1}),
        ("char", ["é\x00b"], 3, {"é\x00b": 1, "e\u0301\x00b": 1}),
        ("word", ["a\u00a0b\u202fc\u3000d"], 4, {"a b c d": 1}),
        ("whitespace", ["a\u00a0b\u202fc\u3000d"], 4, {"a b c d": 1}),
        ("word", ["달빛", "\u1103\u1161\u11af\u1107\u1175\u11be"], 2, {"달빛": 2, "\u1103\u1161\u11af빛": 2}),
        ("word", ["किताब पढ़ो"], 2, {"किताब": 1}),
        ("word", ["don't don’t ❤️Luna 3.14"], 5, {"don't": 2, "don’t": 2, "Luna": 1, "3": 0}),
        ("char", ["月亮很亮"], 4, {"亮": 2}),
        ("byte", ["a\r\n달"], 5, {"\r\n": 1, "\ufeff달": 1}),
        ("word", ["ab " * 1_000_000], 1_000_000, {"ab ab": 999_999, "ab " * 7: 999_994}),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_tokens_and_counts(unit, texts, tokens, counts):
    corpus = Corpus.from_texts(texts, unit=unit, memory="500MB")
    assert corpus.info().fetchall()[0][:2] == (len(texts), tokens)
    assert {phrase: count for phrase, count, _ in corpus.count(counts).fetchall()} == counts


def test_text_without_spaces_points_to_the_char_unit():
    assert "--unit char" in Corpus.from_texts(["月亮很亮"]).receipt.hints[0]
    assert Corpus.from_texts(["月亮很亮"], unit="char").receipt.hints == []
    assert Corpus.from_texts(["달빛이 아름답습니다 정말로"]).receipt.hints == []


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("unit", oracle.UNITS)
def test_a_phrase_made_of_known_tokens_is_split_as_the_macro_would(unit, lowercase):
    texts = [*oracle.random_documents(7, documents=60), "a \ufeffb e\u00ad\u0301 \u0301 İ ǅ"]
    corpus = Corpus.from_texts(texts, unit=unit, lowercase=lowercase)
    known = [token for (token,) in corpus.sql("SELECT token FROM vocabulary").fetchall()]
    vocabulary, rng = corpus._counts.vocabulary, random.Random(0)
    vocabulary.ids(known * 100)  # loads them
    between = " " if corpus.settings.spaced else ""
    phrases = [*known, *(between.join(rng.choices(known, k=3)) for _ in range(100)), "e\u0301", "", " "]
    expected = corpus.sql("SELECT tokenize(unnest(?))", [phrases]).fetchall()
    assert [(vocabulary.tokenize(phrase),) for phrase in phrases] == expected
